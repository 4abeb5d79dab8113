// What a table's reader must not guess.
#include "tables.hpp"

namespace clgemm::test {
namespace {

using namespace std::string_literals;

/// Each reading's flags and shape.
void check_readings(Texts texts, std::string_view expected) {
  for (const std::string_view text : texts) {
    INFO(text);
    CHECK_CONTAINS(file_error_of([&] { table_in(text); }),
                   "the matrix is " + std::string(expected));
  }
}

TEST_CASE("a first row after a name is not dropped") {
  check_reads({"C = 1.5 2.5\n3.5 4.5\n", "C=1.5,2.5\n3.5,4.5\n", "ans = 1.5\t2.5\n\n3.5\t4.5\n",
               "Run 3\n\nC =  1.5 2.5\n     3.5 4.5\ndone\n"},
              2, {1.5, 2.5, 3.5, 4.5});
  check_reads({"C = 1.5 2.5\n"}, 1, {1.5, 2.5});
  check_reads({"C = 1 2\n3 4\n"}, 2, {1, 2, 3, 4});
  check_readings({"C: 1.5 2.5\n3.5 4.5\n", "The result is 1.5 2.5\n3.5 4.5\n",
                  "alpha, beta = 1.5 2.5\n3.5 4.5\n", "range: 1.5,2.5\n3.5,4.5\n"},
                 "1 x 2 with --skip-lines 1, or 2 x 2 with --header no");
  check_readings({"x = 1.5\n2.5\n"}, "1 x 1 with --skip-lines 1, or 2 x 1 with --header no");
  check_refuses({"1.5 2.5\n3.5 4.5\nand then 5.5 6.5\n"}, {"line 3"});
}

TEST_CASE("a row with words after it is not dropped") {
  check_refuses(
      {"1.5 2.5\n3.5 4.5\n5.5 6.5 done in no time\n", "1.5 2.5 is the first row\n3.5 4.5\n"},
      {"is not a number"});
}

TEST_CASE("a line that may give the shape is not taken for a row") {
  check_readings({"3 2\n1 5\n2.5 3\n7 4\n", "3,2\n1,5\n8,3\n7,4\n"},
                 "3 x 2 with --skip-lines 1, or 4 x 2 with --header no");
  check_readings({"2,3,\n1,5,3\n4,2,6\n"}, "2 x 3 with --skip-lines 1, or 3 x 3 with --header no");
  check_readings({"2\n0.5\n1.5\n"}, "2 x 1 with --skip-lines 1, or 3 x 1 with --header no");
  check_reads({"ARMA_MAT_TXT_FN008\n3 2\n1 5\n2.5 3\n7 4\n", "size: 3 2\n1 5\n2.5 3\n7 4\n"}, 3,
              {1, 5, 2.5, 3, 7, 4});
}

TEST_CASE("whole numbers that may name the columns have two readings") {
  check_readings({"0,1,2\n4,9,2\n", "2020,2021,2022\n4,9,2\n", "10,20,50\n0.5,1.5,2.5\n",
                  "1,2,3\n0.5,7,2.5\n", "2010,2015,2020\n4,9.5,2\n", "2022,2021,2020\n4,9,2\n",
                  " 0  1  2\n 4  9  2\n", "9;3;5\n0,5;1,5;2,5\n"},
                 "1 x 3 with --header yes, or 2 x 3 with --header no");
  check_readings({"2020,2021\n0.5,1.5\n"}, "1 x 2 with --header yes, or 2 x 2 with --header no");
  check_readings({"0,1,2\n1,2,3\n4,5,6\n", "0,1,2\n0,1,2\n3,4,5\n"}, "2 x 3 with --header yes");
}

TEST_CASE("whole numbers that may name the rows have two readings") {
  check_readings({"0,0.5,1.5\n1,2.5,3.5\n2,4.5,5.5\n", "0,4,9\n1,2,7\n2,5,5\n",
                  "1 0.5 1.5\n2 2.5 3\n3 4.5 5\n", "7,0.5,1.5\n3,2.5,3.5\n12,4.5,5.5\n",
                  "sample,a,b\n0,4,9\n1,2,7\n2,5,5\n", "id,a,b\n17,4,9\n5,2,7\n42,5,5\n",
                  "u w\n1 4 9\n2 2 7\n3 5 5\n"},
                 "3 x 2 with --index yes, or 3 x 3 with --index no");
  check_readings({"0,1,2\n1,3,4\n2,5,6\n"}, "2 x ");
  check_reads({"0,1,2\n1,0,1\n2,1,0\n"}, 3, {0, 1, 2, 1, 0, 1, 2, 1, 0});
  check_sample({"Run 1  1.5 -2 3.25\nRun 2  4 0.5 6\n", "low fat 1.5 -2 3.25\nrich 4 0.5 6\n",
                ",a,b,c\nx,1.5,-2,3.25\n7,4,0.5,6\n", "Item #1,1.5,-2,3.25\nfat % dry,4,0.5,6\n"});
}

TEST_CASE("a printed frame may have names with blanks and letters of any script") {
  check_sample(
      {"   age  mass kg  Gr\u00f6\u00dfe\n3  1.5     -2.0   3.25\n8  4.0      0.5   6.00\n",
       "      a    b  \\\nid\n0   1.5 -2.0\n1   4.0  0.5\n\n       c\nid   \n0   3.25\n1   "
       "6.00\n"});
  check_refuses({"     a    b  \\\n0  1.5 -2.0\n1  4.0  0.5\n"}, {"block of columns is missing"});
}

TEST_CASE("a row whose name starts as a comment does is not dropped") {
  check_readings(
      {"a,5,2\n#2,3,4\nc,9,6\n", "% fat,5,2\nb,3,4\nc,9,6\n", "a 5 2\nb 3 4\n% fat 9 6\n",
       ",x,y\n0,5,2\n#2,3,4\n2,9,6\n", "a\t5\t2\n//b\t3\t4\nc\t9\t6\n"},
      "2 x 2 with --comments yes, or 3 x 2 with --comments no");
  check_reads({"# notes\n#1,5,2\n# more\nb,3,4\n"}, 2, {5, 2, 3, 4}, {.comments = false});
  check_reads({"name,x,y\n#1,5,2\n#2,3,4\n", "5,2\n#7,8\n3,4\n", "### C ###\n5 2\n3 4 ### last\n"},
              2, {5, 2, 3, 4});
  check_refuses({"1,2\n########,4\n5,6\n", "a,1\n#####,4\nc,6\n", "1\n########\n3\n",
                 "1 2\n3 ########\n", "1\t2\n####\t####\n"},
                {"line 2", "too narrow"});
}

TEST_CASE("separators alone between rows of fractions may be a row of NaN") {
  check_readings({"a,b\n1.5,2.0\n,\n3.5,4.5\n", "1.5\t2.5\n\t\n3.5\t4.5\n"},
                 "2 x 2 with --comments yes, or 3 x 2 with --comments no");
  check_reads({"1.5,2.0\n,\n3.5,4.5\n"}, 3, {1.5, 2, NAN, NAN, 3.5, 4.5}, {.comments = false});
  check_reads({",\n1.5,2\n,\n3.5,4.5\n,\n", "1.5,2.0\n3.5,4.5\n,\n"}, 2, {1.5, 2, 3.5, 4.5});
}

TEST_CASE("a sparse print is refused as one") {
  check_refuses({"  (0, 1)\t2.5\n  (1, 0)\t3.5\n", "   (2,1)        1.5000\n   (1,2)   2\n",
                 "Mat Object: 1 MPI process\n  type: seqaij\nrow 0: (0, 1.5)  (1, 2.5) \n",
                 "\twith 1 stored elements and shape (2, 2)>\n  Coords\tValues\n  (0, 1)\t(1+2j)\n",
                 "  (1, 1) -> 2\n", "  [1, 1]  =  1.5\n", "C[0][0] = 1.5\nC[0][1] = 2.5\n",
                 "   (2,1)      1.5000 + 2.0000i\n", "     (0, 1)     (+1.0e+00,+2.0e+00)\n",
                 "row,col,value\n0,1,2.5\n", "3 3 2\n1 1 2.5\n2 3 1.5\n", "  i j   x\n1 1 2 2.5\n",
                 "[1,] . 2.5\n[2,] 3 .\n",
                 "tensor(indices=tensor([[0, 1],\n [1, 0]]),\n values=tensor([2., 3.]))\n"},
                {"sparse print"});
  check_reads({"(0,1) (2,3)\n", "(0, 1) (2, 3)\n", "(0.0, 1.0) (2.0, 3.0)\n"}, 1, {{0, 1}, {2, 3}});
  check_refuses({"[(1, 2), (3, 4)]\n"}, {"tuple"});
}

TEST_CASE("a mark that may part thousands has two readings") {
  check_refuses({"1.234;12\n987;5.678\n", "1,234 5,678\n"}, {"--decimal comma", "--decimal point"});
  check_reads({"1.234;0.5\n", "1,234;0,5\n"}, 1, {1.234, 0.5});
  check_readings({"3,14159\n2,71828\n", "1,5;\n2,5;\n", "Werte\n7,5\n2,25\n"},
                 "2 x 2 with --separator comma, or 2 x 1 with --decimal comma");
}

TEST_CASE("a print may name its type") {
  const auto type_of = [](std::string_view text) { return table_in(text).printed_type; };
  CHECK(type_of("tensor([[1., 2.]], device='cuda:0',\n  dtype=torch.float16)\n") == Type::f16);
  CHECK(type_of("Array([[1, 2]], dtype=bfloat16)\n") == Type::bf16);
  CHECK(type_of("array([[1, 2]], dtype=dtype(bfloat16))\n") == Type::bf16);
  CHECK(type_of("0    1.5\n1    2.5\ndtype: float32\n") == Type::f32);
  CHECK(type_of("1\u00d72 Matrix{Float16}:\n 1.5  2.5\n") == Type::f16);
  CHECK(!type_of("array([[1, 2]], dtype=uint8)\n"));
}

TEST_CASE("a binary file of another format is named for what it is") {
  CHECK_CONTAINS(refusal_of("\x40\0\0\0\0\0\0\0{\"a\":{\"dtype\":\"F32\""s), ".safetensors");
  CHECK_CONTAINS(refusal_of("\0\0\0\0\2\0\0\0\3\0\0\0\0\0\0\0\2\0\0\0A\0\0\0"s), "version 4");
  CHECK_CONTAINS(refusal_of("\0\0\3\xe8\0\0\0\2\0\0\0\3\0\0\0\0\0\0\0\2A\0\0\0"s), "version 4");
  CHECK_CONTAINS(refusal_of("\x80\x04\x95\xa7\0\0"s), "pickle");
  CHECK_CONTAINS(refusal_of("GGUF\3\0\0\0"s), "GGUF");
  const TemporaryFolder folder;
  write_file(folder / "model.bin", "PK\3\4\0\0\0\0"s);
  CHECK_CONTAINS(file_error_of([&] { matrix_io::read_matrix(folder / "model.bin"); }), "zip");
}

}  // namespace
}  // namespace clgemm::test
