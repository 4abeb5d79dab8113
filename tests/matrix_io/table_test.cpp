#include "tables.hpp"

#include <limits>

namespace clgemm::test {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();

TEST_CASE("a table may have any common separator and line end") {
  check_sample({"1.5,-2,3.25\n4,.5,6", "1.5;-2;3.25\r\n4;0.5;6\r\n", "1.5\t-2\t3.25\r4\t0.5\t6\r",
                "1.5 | -2 | 3.25\n4 | 0.5 | 6\n", "  1.5  -2\t3.25 \n\n \n4 0.5 6\n\n",
                "1.5, -2, 3.25, \n4, 0.5, 6, \n", "1.5,-2,3.25,\n4,0.5,6\n",
                "1.5\t\t-2\t\t3.25\t\t\n4\t\t0.5\t\t6\t\t\n", "1.5 -2 3.25;\n4 0.5 6;\n",
                "*** C ***\n1.5 -2 3.25\n4 0.5 6\n\x1a", "1.5, -2, 3.25;\n4, 0.5, 6;\n",
                "| a | b | c |\n|---|---|---|\n| 1.5 | -2 | 3.25 |\n| 4 | 0.5 | 6 |\n"});
  check_reads({"1,2\n3,4", "Run 3\n\n# n = 2\nA:\n1,2\n3,4\n"}, 2, {1, 2, 3, 4});
  CHECK(table_in("1,2\n3,4").notes.empty());
}

TEST_CASE("what pandas writes and prints needs no option") {
  check_sample({",0,1,2\n0,1.5,-2.0,3.25\n1,4.0,0.5,6.0\n", "0,1,2\n1.5,-2.0,3.25\n4.0,0.5,6.0\n",
                "key,0,1,2\n7,1.5,-2.0,3.25\n3,4.0,0.5,6.0\n",
                "key,0,1,2\nx,1.5,-2.0,3.25\ny,4.0,0.5,6.0\n",
                "id,a,b,c\n0,1.5,-2,3.25\n1,4,0.5,6\n", ";0;1;2\n0;1,5;-2,0;3,25\n1;4,0;0,5;6,0\n",
                ",a,b,c\n2024-01-01,1.5,-2,3.25\n2024-01-02,4,0.5,6\n",
                "Title\n\t0\t1\t2\n0\t1.5\t-2.0\t3.25\n1\t4.0\t0.5\t6.0\n",
                "     0    1     2\n0  1.5 -2.0  3.25\n1  4.0  0.5  6.00\n",
                "      0    1     2\nid\n0   1.5 -2.0  3.25\n1   4.0  0.5  6.00\n",
                "     a    b     c\nx  1.5 -2.0  3.25\ny  4.0  0.5  6.00\n",
                "     0    1  \\\n0  1.5 -2.0\n1  4.0  0.5\n\n      2\n0  3.25\n1  6.00\n"});
  check_reads({",0,1\n0,,2.5\n1,,\n", ",a,b\nx,,2.5\ny,,\n"}, 2, {NAN, 2.5, NAN, NAN});
  check_reads({"key,0\n0,1.5\n1,2.5\n", "name,x\na,1.5\nb,2.5\n"}, 2, {1.5, 2.5});
  check_reads({",0,1\n0,1,\n1,2,\n"}, 2, {1, NAN, 2, NAN});
  check_reads({"0\n\"\"\n2.0\n", ",0\n0,\n1,2.0\n", "0    NaN\n1    2.0\ndtype: float64\n"}, 2,
              {NAN, 2});
}

TEST_CASE("what R writes and prints needs no option") {
  check_sample({"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3.25\n\"2\",4,0.5,6\n",
                "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1,5;-2;3,25\n\"2\";4;0,5;6\n",
                "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 3.25\n\"2\" 4 0.5 6\n",
                "V1\tV2\tV3\n1\t1.5\t-2\t3.25\n2\t4\t0.5\t6\n",
                "\"1\" 1.5 -2 3.25\n\"2\" 4 0.5 6\n",
                "     [,1] [,2]\n[1,]  1.5 -2.0\n[2,]  4.0  0.5\n     [,3]\n[1,] 3.25\n[2,] 6.00\n",
                "   V1   V2\n1 1.5 -2.0\n2 4.0  0.5\n    V3\n1 3.25\n2 6.00\n"});
  check_reads({"[1] NA Inf -Inf\n", "[1] NA Inf\n[3] -Inf\n"}, 1, {NAN, inf, -inf});
}

TEST_CASE("what NumPy saves and prints needs no option") {
  check_sample({"# a b c\n1.5e+00 -2.0e+00 3.25e+00\n4.0e+00 5.0e-01 6.0e+00\n# end\n",
                "[[ 1.5  -2.\n   3.25]\n [ 4.    0.5\n   6.  ]]\n", "[1.5 -2 3.25]\n[4 0.5 6]\n",
                "array([[ 1.5 , -2.  ,  3.25],\n       [ 4.  ,  0.5 ,  6.  ]], dtype=float32)\n",
                "Result:\ntensor([[1.5, -2, 3.25], [4, 0.5, 6]], device='cuda:0')\n",
                "[1.5 -2 3.25;4 0.5 6]", "A = [\n1.5, -2, 3.25\n4, 0.5, 6\n];\n",
                "{{1.5, -2, 3.25},\n {4, 0.5, 6}};"});
  const MatrixFile vector = table_in("[0.11111111 0.22222222 0.33333333 0.44444444\n 0.5       ]");
  CHECK(vector.rank == 1);
  CHECK(vector.matrix.layout == Layout::dense(1, 5));
  CHECK(table_in("[[[1 2]]\n\n [[3 4]]]").matrix.layout ==
        Layout::dense(1, 2, Order::row_major, 2));
  check_refuses({"[[1 2]\n [3]]"}, {"line 2", "1 item"});
  check_refuses({"[[1 2]\n [3 4]"}, {"closing bracket"});
  check_refuses({"[[1 2]]\n[[3 4]]", "a = [1 2]\nb = [3 4]"}, {"line 2", "one matrix"});
}

TEST_CASE("what Octave saves and displays needs no option") {
  const std::string saved = "# Created by Octave\n# name: m\n# type: ";
  check_sample({saved + "matrix\n# rows: 2\n# columns: 3\n 1.5 -2 3.25\n 4 0.5 6\n\n\n",
                saved + "matrix\n# ndims: 2\n 2 3\n 1.5\n 4\n -2\n 0.5\n 3.25\n 6\n",
                "m =\n\n Columns 1 and 2:\n\n 1.5 -2\n 4 0.5\n\n Column 3:\n\n 3.25\n 6\n"});
  check_reads({saved + "diagonal matrix\n# rows: 2\n# columns: 2\n5\n7\n",
               "m =\n\n   1.0e+01 *\n\n   0.5000        0\n        0   0.7000\n"},
              2, {5, 0, 0, 7});
  const std::string range = saved + "double_range\n# base, limit, increment\n";
  check_reads({range + "5 0 -2\n"}, 1, {5, 3, 1});
  CHECK(table_in(range + "0 0.3 0.1\n").matrix.layout.cols == 4);
  check_refuses({range + "1 inf 1\n", range + "1 2 0\n", range + "1 2\n"}, {"range"});
  check_refuses({saved + "sparse matrix\n# nnz: 1\n1 1 2\n"}, {"line 3", "sparse"});
  check_refuses({saved + "matrix\n# rows: 2\n# columns: 1\n 1\n"}, {"promise 2 x 1"});
  check_refuses({saved + "scalar\n1\n# name: y\n# type: scalar\n2\n"}, {"second variable"});
  check_refuses({"Columns 1 and 2:\n1 2\nColumn 4:\n3\n"}, {"line 3", "column 3"});
  check_refuses({"Columns 1 and 2:\n1 2\n3 4\nColumn 3:\n5\n"}, {"line 5", "1 row"});
}

TEST_CASE("what Fortran and printf write needs no option") {
  check_sample({"  0.1500D+01 -0.2000D+01  0.3250D+01\n  0.4000D+01  0.5000+000  0.6000D+01\n",
                " 1.500-2.000 3.250\n 4.000 0.500 6.000\n",
                " 1.500E+00-2.000E+00 3.250E+00\n 4.000E+00 5.000E-01 6.000E+00\n",
                " row  1   1.5 -2.0 3.25\n row  2   4.0 0.5 6.0\n",
                "row 0: 1.5, -2, 3.25\nrow 1: 4, 0.5, 6\n", "[0] 1.5 -2 3.25\n[1] 4 0.5 6\n",
                "| 1.5 -2 3.25 |\n| 4 0.5 6 |\n",
                "0x1.8p+0 -0x1p+1 0x1.ap+1\n0x1p+2 0x1p-1 0x1.8p+2\n",
                "1,500000 -2,000000 3,250000\n4,000000 0,500000 6,000000\n"});
  check_reads({" 3*1.0 2.0\n", " 2*1.0, 1.0, 2.0\n"}, 1, {1, 1, 1, 2});
  check_reads({"inf -nan -nan(ind) -1.#INF00"}, 1, {inf, NAN, NAN, -inf});
  check_refuses({" 1.0 2.0\n 3.0 *****\n", " 1.0 2.0\n 3.00******\n"}, {"line 2", "Fortran"});
  check_refuses({"row 0: 1 2\nrow 2: 3 4\n"}, {"line 2", "row 1 should"});
  check_refuses({"0x3f800000 0x40000000\n"}, {"not a number"});
}

TEST_CASE("one complex number in any spelling makes a table complex") {
  check_reads({"(1+2j),(-3-0.5j),4\n", "1+2i;-3-0,5i;4\n", " (1,2) (-3,-0.5) 4\n",
               " ( 1.0, 2.0) (-3.0,-0.5) ( 4.0, 0.0)\n", "1 + 2i  -3 - 0.5i  4 + 0i\n",
               "[[ 1. +2.j  -3. -0.5j  4. +0.j ]]", "0,1,2\n(1+2j),(-3-0.5j),(4+0j)\n",
               "   0  1  2\n0 1.0+ 2.0j -3.0- 0.5j 4.0+ 0.0j\n", "1e0+2e+0i -3+-5e-1i 4\n",
               "   0  1  2\n0 +1+2j -3-0.5j 4+0j\n"},
              1, {{1, 2}, {-3, -0.5}, 4});
  CHECK(table_in("2i things happen\n1 2\n").matrix.type == Type::f64);
}

TEST_CASE("what a spreadsheet exports needs no option") {
  const std::string tabs = "Gr\xf6\xdf\x65\t\t\r\n1.5\t-2\t3.25\r\n4\t0.5\t6\r\n";
  check_sample({"\xef\xbb\xbf\x31.5,-2,3.25\r\n4,0.5,6\r\n", tabs, in_utf16("\xff\xfe", tabs),
                in_utf16("\xfe\xff", tabs), in_utf16("", tabs),
                in_utf16("\xfe\xff", tabs).substr(2), "sep=;\n1,5;-2;3,25\n4;0,5;6\n",
                "\"1,5\",\"-2\",\"3,25\"\n\"4\",\"0,5\",\"6\"\n",
                "Title;;;;\n;;;;\n;a;b;c;\n;1,5;-2;3,25;\n;;;;\n;4;0,5;6;\n;;;;\n",
                "Made,2024-01-01\nRows,2\n\na,b,c\nm,m,s\n1.5,-2,3.25\n4,0.5,6\n\nSource: us\n",
                "1,5;\u22122;3,25\u00a0\n4;0,5;6\n", "name,a,b,c\nx,1.5,-2,3.25\ny,4,0.5,6\n",
                "#,a,b,c\n1,1.5,-2,3.25\n2,4,0.5,6\n", "No.;a;b;c\n1;1,5;-2;3,25\n2;4;0,5;6\n"});
  check_reads({"\"1,234.5\",2", "1.234,5;2", "1\u00a0234,5;2", "1'234.5;2", "1,234.5\t2"}, 1,
              {1234.5, 2});
  check_refuses({"1,2\n#N/A,4\n", "1,2\n3,#DIV/0!\n5,6\n", "a;b\n#WERT!;4\n5;6\n"},
                {"line 2", "spreadsheet"});
  check_refuses({in_utf16("\xff\xfe", "1,2\n") + "3"}, {"truncated"});
}

TEST_CASE("a spreadsheet's totals are no part of the matrix") {
  check_reads(
      {",x,y\na,1,2\nb,3,4\nTotal,4,6\n", ";1;2\n;3;4\n;;\nSumme:;4;6\n", "1,2\n3,4\nSum,10\n",
       ",x,y,Total\na,1,2,3\nb,3,4,7\nGrand Total,4,6,10\n", "x,total\n1,2\n3,4\n"},
      2, {1, 2, 3, 4});
  CHECK_CONTAINS(notes_on("a,1,2\nb,3,4\nTotal,4,6\n"), "line 3: 'Total,4,6'");
  check_reads({"x,y,Total\n1,2,3\n3,4,7\n"}, 2, {1, 2, 3, 4});
  check_reads({"x,y,Total\n1,2,5\n"}, 1, {1, 2, 5});
  check_refuses({"a,1,2\nb,3,4\nTotal,4,6\nc,5,6\n"}, {"line 3", "between rows"});
}

TEST_CASE("a file that stops within its last field is refused") {
  check_refuses({"1,2,3\n4,5,", "1.00e+02 2.00e+02\n3.00e+02 4.00", "1.00e+02\n2.0"},
                {"line 2", "truncated"});
  check_reads({"1,2\n3,\n", "1.00e+00 2.00e+00\n3.00e+00 nan"}, 2, {1, 2, 3, NAN});
  check_reads({"1,2,\n3,4,", "1.00e+00 2.00e+00\n3.00e+00 4.00e+00"}, 2, {1, 2, 3, 4});
}

TEST_CASE("the repeat counts of a file are limited in their sum") {
  check_refuses({"2*1.0\n4194303*1.0\n", "1.0\n99999999999*1.0\n"}, {"line 2", "4194304"});
}

TEST_CASE("a title or a footer may have numbers in it") {
  check_reads({"A (2x2)\n1 2\n3 4\n", "Matrix A, 2 x 2\n1,2\n3,4\n", "Results 2024\n\n1 2\n3 4\n",
               "n: 2\n1 2\n3 4\ntime: 0.5\n", "Table 1: 2 x 2\n1 2\n3 4\n", "2 x 2\n1 2\n3 4\n",
               "2 x 2\n1,2\n3,4\n"},
              2, {1, 2, 3, 4});
  check_sample({"2 3\n1.5 -2 3.25\n4 0.5 6\n", ",1,2,3\n1,1.5,-2,3.25\n2,4,0.5,6\n"});
  check_refuses({"2 3\n1.5 -2 3.25\n"}, {"line 2", "3 fields"});
}

TEST_CASE("the notes say what was skipped") {
  CHECK(notes_on("Results of 3 May\n% made by hand\n,a,b\n0,1,\n\n1,3,4 # checked\nThe end\n") ==
        "skipped 1 comment line\n"
        "skipped the text on line 1: 'Results of 3 May'\n"
        "skipped the text on line 7: 'The end'\n"
        "skipped the header on line 3: ',a,b'\n"
        "skipped the index column\n"
        "read 1 empty field as NaN\n");
}

TEST_CASE("a damaged row is never skipped as a title, a header, an index or a footer") {
  check_refuses(
      {"1,2x,3\n4,5,6\n", "1 x 3\n4 5 6\n", "1,2x3\n4,5\n", "abc,2,3\n4,5,6\n", "1,abc\n3,4\n",
       "1x\n2\n", "O.5\n1.5\n", "1 2 x\n4 5 6 7\n", "1x,2\n3x,4\n", "$1,2\n$3,4\n",
       "x,1,2\nx,3,4\n", "x,1,2\n", "1,2x\na,b\n3,4\n", "1 2 50%\n3 4 5\n"},
      {"t, line 1:", "not a number"});
  check_refuses(
      {"1,2\n3,4x\n", "1,2\nx,4\n", "1\nabc\n", "1,2\nx,y\n", "1,2\n3,x\n5,6\n", "a,b\n1,x\n3,4\n",
       "a,b\nx,2\n3,4\n", "1,2\n(3),4\n", "1,2\n3,1e999\n", "1 2\n3 50 %\n"},
      {"t, line 2:", "not a number"});
  check_refuses({"1,2,3\n4,5\n", "1 2\n3 4 5\n", "1,2,3,\n4,5,\n", "0 1\n2 3 4\n"},
                {"t, line 2:", "field"});
  check_refuses({"A\n1 2\nB\n3 4\n", " A\n1 2\n B\n3 4\n"}, {"line 3", "one matrix"});
  check_refuses({"[[1 ... 3]]", "   0  ...  9\n0  1  ...  2\n", "1 2\n... ...\n3 4\n"},
                {"left out"});
  check_refuses({"1.5, 2.5, 3.5\n4.5, 5.5, 6.5\n\x01\n"}, {"line 3"});
  check_refuses({"Notes\n%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 5\n"},
                {"line 2", "banner"});
  check_refuses({"1,2,\n3,4,5\n6,7\n"}, {"separators"});
  check_refuses({"# nothing\n", "a,b\n"}, {"numbers"});
  check_refuses({"1e-400 0\n", "[1e-400 0]"}, {"too small"});
}

TEST_CASE("numbers that are plainly data are kept") {
  check_reads({"0,1,2\n1,2,3\n2,3,4\n", "Matrix A\n0 1 2\n1 2 3\n2 3 4\n",
               " Matrix A\n 0 1 2\n 1 2 3\n 2 3 4\n", "M=2 N=3\n0 1 2\n1 2 3\n2 3 4\n",
               "   Matrix A\n0 1 2\n1 2 3\n2 3 4\n", "x,y,z\n0,1,2\n1,2,3\n2,3,4\n",
               ",0,1,2\n,1,2,3\n,2,3,4\n", "r0,0,1,2\nr1,1,2,3\nr2,2,3,4\n"},
              3, {0, 1, 2, 1, 2, 3, 2, 3, 4});
  check_reads({"0,1,2\n3,4,5\n"}, 2, {0, 1, 2, 3, 4, 5});
  check_reads({"0,1\n1,0\n"}, 2, {0, 1, 1, 0});
  check_reads({"1 2\n3 4.5\n"}, 2, {1, 2, 3, 4.5});
  check_reads({"a,b\n0,5\n1,7\n", "A =\n\n  0  5\n  1  7\n"}, 2, {0, 5, 1, 7});
  check_reads({"1,2,3\n0,1,4\n5,6,0\n"}, 3, {1, 2, 3, 0, 1, 4, 5, 6, 0});
}

TEST_CASE("an ambiguous table is refused with the option that settles it") {
  check_refuses({"0,1\n0.5,1.5\n", ",7\n3,4\n", ",0.5\n0,4\n", "Year,2020,2021\na,0.5,1.5\n"},
                {"line 1", "--header"});
  check_reads({"0,1\n0.5,1.5\n", "Title\n7,9\n0.5,1.5\n"}, 1, {0.5, 1.5}, {.header = true});
  check_reads({"0,1\n0.5,1.5\n"}, 2, {0, 1, 0.5, 1.5}, {.header = false});

  check_refuses({"1,234\t5,678\n", "\"1,234\",\"5,678\"\n"}, {"line 1", "--decimal"});
  check_reads({"1,234\t5,678\n"}, 1, {1234, 5678}, {.decimal_mark = '.'});
  check_reads({"1,234\t5,678\n"}, 1, {1.234, 5.678}, {.decimal_mark = ','});

  check_refuses({"1,50\n2,05\n", "1,5\n2\n", "-0,5\n", "\"x\"\n1,5\n2,5\n"}, {"--decimal comma"});
  check_reads({"1,50\n2,05\n"}, 2, {1.5, 2.05}, {.decimal_mark = ','});
  check_reads({"1,50\n2,05\n"}, 2, {1, 50, 2, 5}, {.separator = ','});

  check_refuses({",a,b\n0.5,1,2\n"}, {"--index"});
  check_reads({",a,b\n0.5,1,2\n", "x,1,2\n"}, 1, {1, 2}, {.index = true});
  check_reads({",a,b\n0,1,2\n"}, 1, {0, 1, 2}, {.index = false});

  check_refuses({"7,,\n4,5,6\n"}, {"line 1", "--skip-lines 1", "--header no"});
  check_reads({"7,,\n4,5,6\n"}, 2, {7, NAN, NAN, 4, 5, 6}, {.header = false});
  check_refuses({"a,5,6\nb,0.12345678,0.5\n"}, {"line 1", "--header"});

  check_refuses({"7\n4 5 6\n"}, {"--skip-lines 1"});
  check_reads({"7\n4 5 6\n"}, 1, {4, 5, 6}, {.skip_lines = 1});
  check_refuses({"4:5\n"}, {"--separator"});
  check_reads({"4:5\n"}, 1, {4, 5}, {.separator = ':'});
}

TEST_CASE("a decimal comma is found even after many whole numbers") {
  std::string text;
  for (int row = 0; row < 1000; ++row) text += "1;0\n";
  CHECK(table_in(text + "1,250;0\n").matrix.at(0, 1000, 0) == 1.25);
}

TEST_CASE("a row of over a million values may turn complex at its end") {
  std::string text;
  for (int repeat = 0; repeat < 20; ++repeat) text += "60000*1.0 ";
  const HostMatrix matrix = table_in(text + "2+3i\n").matrix;
  REQUIRE(matrix.layout.cols == 1200001);
  CHECK(matrix.at(0, 0, 1199999) == Scalar{1});
  CHECK(matrix.at(0, 0, 1200000) == Scalar{2, 3});
}

TEST_CASE("the digits of a table bound how far printing moved its values") {
  const auto check = [](std::string_view text, double relative, double absolute) {
    INFO(text);
    const matrix_io::Digits digits = table_in(text).digits;
    CHECK(std::abs(digits.relative - relative) <= 1e-9 * relative);
    CHECK(std::abs(digits.absolute - absolute) <= 1e-9 * absolute);
  };
  check("1 22 12345678 inf", 0, 0);
  check("1.5 0.25 1e3", 0, 0);
  check("0x1.921fb6p+1 0x1.8p+0", 0, 0);
  check("19.000000 -0.000000 nan", 0, 5e-7);
  check(",0,1\n0,1.25,2.50\n1,3.00,4.75", 0, 5e-3);
  check("0 1.5000 100.2500", 0, 5e-5);
  check("1.0e+03 *\n0.1429 1.0000", 0, 5e-2);
  check("3.14159 100 1.5e-07", 5e-6, 0);
  check("1.23e+00 4.50e-03", 5e-3, 0);
  check("1.50000000 3250.00000 0.100000001", 5e-9, 5e-10);
  check("[12.34567891 0.00123457 1.5]", 5e-10, 5e-9);
  check("     [,1]     [,2]\n[1,] 0.001234568 1.234568\n[2,] 12.345678901 2.345679", 5e-7, 5e-10);
}

}  // namespace
}  // namespace clgemm::test
