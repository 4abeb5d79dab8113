// Bad calls are refused with their cause, and leave C alone.
#include "support/rig.hpp"

namespace clgemm::test {
namespace {

/// A valid 3 x 2 x 4 call, for a test to spoil.
struct Call {
  Call() {
    product.upload();
    a = product.a.view();
    b = product.b.view();
    c = product.c.view();
  }

  cl::Buffer buffer(std::size_t floats, cl_mem_flags flags = CL_MEM_READ_WRITE) {
    return kept.emplace_back(rig.context, flags, floats * sizeof(float));
  }

  void expect(Status status, const std::string& operand, const std::string& message) {
    cl::Event done;
    options.done = &done;
    const Error error = error_of([&] { gemm(rig.handle, alpha, a, b, beta, c, options); });
    CHECK_CONTAINS(error.what(), message);
    CHECK(error.status() == status);
    CHECK(error.operand() == operand);
    CHECK(done() == nullptr);
    CHECK(values_of(product.download()) == values_of(product.c.host));
  }

  Rig rig{common_context(), 0};
  Product product{rig, {.m = 3, .n = 2, .k = 4, .beta = 1}};
  std::vector<cl::Buffer> kept;
  Scalar alpha = 1, beta = 1;
  Matrix a, b, c;
  GemmOptions options;
};

TEST_CASE_METHOD(Call, "a buffer need hold only the last element of a view") {
  a = col_major<float>(buffer(37), 3, 4, 10).shifted(5);
  expect(Status::buffer_too_small, "A",
         "A: 3 x 4 with leading dimension 10 at offset 5 needs 38 elements; the buffer holds 37");
  a = a.shifted(-6);
  expect(Status::buffer_too_small, "A", "starts 1 elements before the buffer");

  Product exact(
      rig,
      {.m = 3, .n = 2, .k = 4, .a = {Order::col_major, 7, 5}, .b = by_columns, .c = by_columns});
  CHECK(exact.a.host.bytes.size() == 38 * sizeof(float));
  exact.run();
}

TEST_CASE_METHOD(Call, "sizes near 2^63 are refused before they can wrap") {
  const Index huge =
      GENERATE(INT64_MAX, INT64_MAX - 1, Index{1} << 62, INT64_MIN, INT64_MAX / 3 * 2 + 2);
  const auto member = GENERATE(&Matrix::offset, &Matrix::rows, &Matrix::cols, &Matrix::row_stride,
                               &Matrix::col_stride, &Matrix::batch, &Matrix::batch_stride);
  b = b.batched(5, 0);
  b.*member = huge;
  expect(Status::invalid_shape, "B",
         huge < 0 && (b.rows < 0 || b.cols < 0 || b.batch < 0) ? "negative" : "too large");
}

TEST_CASE_METHOD(Call, "extents must fit each other") {
  SECTION("k") {
    b = b.transposed();
    expect(Status::invalid_shape, "B", "it is 2 x 4, but A is 3 x 4, so it needs 4 rows");
  }
  SECTION("C") {
    c = c.transposed();
    expect(Status::invalid_shape, "C", "it is 2 x 3, but A * B is 3 x 2");
  }
  SECTION("batch") {
    a = a.batched(2, 0);
    expect(Status::invalid_shape, "A", "its batch is 2, but must be 1 or C's 1");
  }
  SECTION("a batch left out") {
    c = c.batched(0, 0);
    expect(Status::invalid_shape, "C", "one matrix is a batch of 1");
  }
  SECTION("bias") {
    options.bias = row_major<float>(buffer(3), 1, 3);
    expect(Status::invalid_shape, "bias", "must be 3 x 1 (one per row) or 1 x 2 (one per column)");
  }
  SECTION("block") {
    CHECK(error_of([&] { a.block(1, 0, 3, 4); }).status() == Status::invalid_shape);
  }
}

TEST_CASE_METHOD(Call, "a short leading dimension is refused") {
  a.row_stride = 3;
  expect(Status::invalid_stride, "A", "must be at least 4 if it is row-major");
}

TEST_CASE_METHOD(Call, "types and scalars must go together") {
  SECTION("unknown") {
    a.type = 0;
    expect(Status::invalid_argument, "A", "0 is not an element type");
  }
  SECTION("from a later version") {
    b.flags = 2 * CLGEMM_PANELS;
    expect(Status::invalid_argument, "B", "that this version lacks");
    a.reserved[1] = 1;
    expect(Status::invalid_argument, "A", "that this version lacks");
  }
  SECTION("B") {
    b.type = CLGEMM_C32;
    expect(Status::invalid_argument, "B", "its type is c32, but must be A's f32");
  }
  SECTION("C") {
    a.type = b.type = CLGEMM_F16;
    c.type = CLGEMM_F64;
    expect(Status::invalid_argument, "C", "must be f32, f16 or bf16");
  }
  SECTION("bias") {
    options.bias = row_major<Half>(buffer(3), 3, 1);
    expect(Status::invalid_argument, "bias", "must be C's f32");
  }
  SECTION("activation") {
    options.activation = static_cast<Activation>(9);
    expect(Status::invalid_argument, "", "9 is not an activation");
    options.activation = gelu;
    a.type = b.type = c.type = CLGEMM_C32;
    expect(Status::invalid_argument, "", "gelu is for real types, not c32");
  }
  SECTION("scalars") {
    beta = 1e300;
    expect(Status::invalid_argument, "beta", "overflows f32");
    alpha = {1, 2};
    expect(Status::invalid_argument, "alpha", "1+2i is complex");
  }
}

TEST_CASE_METHOD(Call, "integers go only with integers") {
  a = row_major<std::int8_t>(product.a.buffer, 3, 4);
  b = row_major<std::int8_t>(product.b.buffer, 4, 2);
  c = row_major<std::int32_t>(product.c.buffer, 3, 2);
  SECTION("A") {
    a.type = b.type = CLGEMM_I32;
    expect(Status::invalid_argument, "A", "its type is i32, which only C and the bias may have");
  }
  SECTION("C") {
    for (const clgemm_type type : {CLGEMM_I8, CLGEMM_F32}) {
      c.type = type;
      expect(Status::invalid_argument, "C", "must be that of the sums, i32");
    }
    a.type = b.type = CLGEMM_F32;
    c.type = CLGEMM_I32;
    expect(Status::invalid_argument, "C", "its type is i32, but must be f32, f16 or bf16");
  }
  SECTION("bias") {
    for (const Type type : {Type::i8, Type::f32}) {
      options.bias = row_major(buffer(3), type, 3, 1);
      expect(Status::invalid_argument, "bias", "must be C's i32");
    }
  }
  SECTION("activation") {
    for (const Activation activation : {gelu, gelu_tanh, silu}) {
      options.activation = activation;
      expect(Status::invalid_argument, "", "is for floating-point types; i8 has only relu");
    }
  }
  SECTION("scalars") {
    for (const double value : {0x1p31, -0x1p31 - 1, infinity}) {
      beta = value;
      expect(Status::invalid_argument, "beta", "overflows i32");
    }
    for (const double value : {0.5, not_a_number}) {
      alpha = value;
      expect(Status::invalid_argument, "alpha", "is not a whole number, but the sums are i32");
    }
  }
}

TEST_CASE_METHOD(Call, "an unknown math mode is refused whatever the type") {
  options.f32_math = static_cast<F32Math>(4);
  expect(Status::invalid_argument, "", "4 is not an f32 math mode");
  a.type = b.type = c.type = CLGEMM_F16;
  expect(Status::invalid_argument, "", "4 is not an f32 math mode");
}

TEST_CASE_METHOD(Call, "buffers must exist in the context and allow the access") {
  SECTION("null") {
    b.buffer = nullptr;
    expect(Status::invalid_buffer, "B", "null");
  }
  SECTION("foreign") {
    const cl::Buffer foreign(Rig().context, CL_MEM_READ_WRITE, 64);
    a.buffer = foreign();
    expect(Status::invalid_buffer, "A", "another context");
  }
  SECTION("access") {
    c.buffer = buffer(6, CL_MEM_READ_ONLY)();
    expect(Status::invalid_buffer, "C", "read-only");
    c.buffer = buffer(6, CL_MEM_WRITE_ONLY)();
    expect(Status::invalid_buffer, "C", "write-only");
  }
}

TEST_CASE_METHOD(Call, "an output that overlaps is refused") {
  SECTION("itself") {
    c = c.batched(2, 0);
    expect(Status::overlap, "C", "has elements that share memory");
  }
  SECTION("an input") {
    a = row_major<float>(product.c.buffer, 3, 1).shifted(3);
    b = b.block(0, 0, 1, 2);
    expect(Status::overlap, "C", "shares memory with A");
  }
  SECTION("the bias") {
    options.bias = c.block(2, 0, 1, 2);
    expect(Status::overlap, "C", "shares memory with bias");
  }
  SECTION("through a sub-buffer") {
    const cl_buffer_region region{0, 16};
    const cl::Buffer part =
        product.c.buffer.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    a = a.block(0, 0, 3, 2);
    b = row_major<float>(part, 2, 2);
    expect(Status::overlap, "C", "shares memory with B");
  }
}

TEST_CASE("overlap in host memory is found through a sub-buffer whose parent is released") {
  alignas(4096) static std::array<float, 4096> memory{};
  const Rig rig;
  const auto over_memory = [&] {
    return cl::Buffer(rig.context, CL_MEM_USE_HOST_PTR, sizeof memory, memory.data());
  };
  const cl_buffer_region region{4096, 16};
  const cl::Buffer whole = over_memory();
  const cl::Buffer part = over_memory().createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  const auto square_at = [&](Index offset) {
    const Matrix a = row_major<float>(whole, 2, 2).shifted(offset);
    gemm(rig.handle, 1, a, a, 0, row_major<float>(part, 2, 2), {.plan = "plain"});
    rig.queue.finish();
  };
  for (const Index offset : {1021, 1027})
    CHECK(error_of([&] { square_at(offset); }).status() == Status::overlap);
  for (const Index offset : {1020, 1028}) CHECK_NOTHROW(square_at(offset));
}

TEST_CASE_METHOD(Call, "a forced plan that cannot be is refused with the reason") {
  const auto [plan, reason] = GENERATE(table<std::string, std::string>({
      {"fast", "there is no kernel family \"fast\"; there are packed, "},
      {"tiled:size=3", "no parameter \"size\"; it has tile_m"},
      {"tiled:tile_m", "is not parameter=number"},
      {"tiled:tile_m=-4", "is not parameter=number"},
      {"tiled:item_m=0", "item_m must be at least 1"},
      {"tiled:tile_m=30,item_m=4", "tile_m 30 is no multiple of item_m 4"},
      {"tiled:tile_m=512,tile_n=512,tile_k=32,item_m=8,item_n=8", "262144 registers exceed"},
      {"packed:block_n=64000", "bytes of local memory exceed"},
      {"plain:group_m=1000,group_n=1000", "1000000 work-items exceed"},
  }));
  options.plan = plan;
  const bool never_runs = plan.starts_with("packed") && is_cramped();
  expect(Status::plan_refused, "", never_runs ? "cuts long loops short" : reason);
}

TEST_CASE_METHOD(Call, "a null event in the wait list is refused") {
  options.wait_for = {nullptr};
  expect(Status::invalid_argument, "", "event 0 of the wait list is null");
}

}  // namespace
}  // namespace clgemm::test
