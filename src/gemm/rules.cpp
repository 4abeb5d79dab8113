// The rules of call.hpp that need no memory: layouts, types, options, shapes and scalars.
#include "core/host_matrix.hpp"
#include "core/text.hpp"
#include "gemm/call.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace clgemm::engine {
namespace {

using runtime::refuse;
using runtime::View;

void check_type(const View& view, bool is_right, std::string_view rule, Type other) {
  if (is_right) return;
  refuse(Status::invalid_argument, view,
         formatted("its type is {}, but must be {} {}", name_of(view.type), rule, name_of(other)));
}

void check_types(const Operands& call) {
  const auto [a, b, c] = std::tuple(call.a.type, call.b.type, call.c.type);
  for (const View* input : {&call.a, &call.b}) {
    if (input->type != Type::i32) continue;
    refuse(Status::invalid_argument, *input,
           "its type is i32, which only C and the bias may have; integer inputs are i8");
  }
  const auto mixes = [](Type type) { return !is_double(type) && !is_complex(type); };
  const bool is_whole = a == Type::i8 && b == Type::i8 && !call.a_scales && !call.b_scales;
  if (!mixes(a) || !mixes(b)) {
    check_type(call.b, b == a, "A's", a);
    check_type(call.c, c == a, "A's", a);
  } else if (is_whole) {
    if (c == Type::f32 || is_16_bit(c)) {
      refuse(
          Status::invalid_argument, call.c,
          formatted("its type is {}, but must be that of the sums, i32, unless A and B have scales",
                    name_of(c)));
    }
    check_type(call.c, c == Type::i32, "that of the sums,", Type::i32);
  } else {
    check_type(call.c, c == Type::f32 || is_16_bit(c), "f32, f16 or", Type::bf16);
  }
  if (call.bias) {
    const bool takes_f32 = !is_whole && c != Type::f32;
    check_type(*call.bias, call.bias->type == c || (takes_f32 && call.bias->type == Type::f32),
               takes_f32 ? "f32 or C's" : "C's", c);
  }
}

void check_options(const Operands& call) {
  const Type input = call.c.type == Type::i32 ? Type::i8 : call.c.type;
  if (std::ranges::find(all_activations, call.activation) == all_activations.end()) {
    throw Error(Status::invalid_argument,
                formatted("{} is not an activation", static_cast<int>(call.activation)));
  }
  if (call.activation != Activation::none && is_complex(input)) {
    throw Error(Status::invalid_argument, formatted("{} is for real types, not {}",
                                                    name_of(call.activation), name_of(input)));
  }
  if (call.activation != Activation::none && call.activation != relu && is_integer(input)) {
    throw Error(Status::invalid_argument,
                formatted("{} is for floating-point types; {} has only relu",
                          name_of(call.activation), name_of(input)));
  }
  check_math(call.math);
}

void check_shapes(const Operands& call) {
  const Layout& a = call.a.layout;
  const Layout& b = call.b.layout;
  const Layout& c = call.c.layout;
  if (a.cols != b.rows) {
    refuse(Status::invalid_shape, call.b,
           formatted("it is {} x {}, but A is {} x {}, so it needs {} rows", b.rows, b.cols, a.rows,
                     a.cols, a.cols));
  }
  if (c.rows != a.rows || c.cols != b.cols) {
    refuse(Status::invalid_shape, call.c,
           formatted("it is {} x {}, but A * B is {} x {}", c.rows, c.cols, a.rows, b.cols));
  }
  if (call.bias) {
    const Layout& bias = call.bias->layout;
    if (!(bias.rows == c.rows && bias.cols == 1) && !(bias.rows == 1 && bias.cols == c.cols)) {
      refuse(Status::invalid_shape, *call.bias,
             formatted("it is {} x {}, but must be {} x 1 (one per row) or 1 x {} (one per column)",
                       bias.rows, bias.cols, c.rows, c.cols));
    }
  }
  for (const View& lines : {call.a, call.b.transposed()}) {
    if (lines.in_panels && !lines.layout.empty() && lines.layout.col_stride != 1) {
      refuse(Status::invalid_stride, lines,
             "prepared weights serve as B the way they were given, and as A transposed");
    }
    if (!has_blocks(lines.type) || lines.layout.empty() || lines.has_blocks_in_rows()) continue;
    refuse(Status::invalid_stride, lines,
           formatted("blocks of {} must run along k: A's rows, or B's columns; weights of n x k "
                     "are transposed to make B",
                     name_of(lines.type)));
  }
}

/// The length of the blocks along one side of `operand`, which has so many elements and scales.
Index block_length(const Scales& scales, const View& operand, bool of_rows, bool along_k) {
  const auto side = [&](const Layout& layout) { return of_rows ? layout.rows : layout.cols; };
  const Index extent = side(operand.layout), count = side(scales.values.layout);
  const Index given = of_rows ? scales.block_rows : scales.block_cols;
  const char *lines = of_rows ? "rows" : "columns", *member = of_rows ? "block_rows" : "block_cols";
  const auto fail = [&](Status status, const std::string& cause) {
    refuse(status, scales.values, cause);
  };
  if (given == 0) {
    if (count == 1 || (extent == 0 && count == 0)) return 0;
    if (count == extent && !along_k) return 1;
    fail(Status::invalid_shape,
         formatted("they have {} {} for the {} of {}; without {}, they need {}", count, lines,
                   extent, operand.name, member,
                   along_k ? "1, since those run along k" : "1 or as many"));
  }
  const bool is_legal =
      along_k ? given % 32 == 0 && given <= 1 << 30 : given <= 256 && (given & (given - 1)) == 0;
  if (given < 0 || (given < extent && !is_legal)) {
    fail(Status::invalid_argument, formatted("{} is {}, but must be {}", member, given,
                                             along_k ? "a multiple of 32, since it runs along k"
                                                     : "a power of two up to 256"));
  }
  if (const Index needed = extent == 0 ? 0 : (extent - 1) / given + 1; count != needed) {
    fail(Status::invalid_shape,
         formatted("they have {} {}, but the {} of {} in blocks of {} need {}", count, lines,
                   extent, operand.name, given, needed));
  }
  return count <= 1 ? 0 : given;
}

void complete_scales(std::optional<Scales>& scales, const View& operand, bool is_b, Type output) {
  const bool needs_them = takes_scales(operand.type) && output != Type::i32;
  if (needs_them != scales.has_value()) {
    refuse(Status::invalid_argument, operand,
           needs_them ? formatted("it has no scales, but {} needs them, if only a single 1",
                                  name_of(operand.type))
                      : formatted("it has scales, but only fp8 and i8 take them, and it is {}",
                                  name_of(operand.type)));
  }
  if (!scales) return;
  check_type(scales->values, scales->values.type == Type::f32, "that of the sums,", Type::f32);
  scales = {scales->values, block_length(*scales, operand, true, is_b),
            block_length(*scales, operand, false, !is_b)};
}

void check_beside_c(const View& view, const View& c) {
  if (is_complex(c.type) || is_integer(c.type)) {
    refuse(Status::invalid_argument, view,
           formatted("it is for real floating-point types, not {}", name_of(c.type)));
  }
  check_type(view, view.type == c.type, "C's", c.type);
  if (view.layout.rows == c.layout.rows && view.layout.cols == c.layout.cols) return;
  refuse(Status::invalid_shape, view,
         formatted("it is {} x {}, but C is {} x {}", view.layout.rows, view.layout.cols,
                   c.layout.rows, c.layout.cols));
}

View checked_offsets(const View& given, const View& c) {
  const View offsets = given.layout.cols == 1 ? given : given.transposed();
  check_type(offsets, offsets.type == Type::i32, "a number of rows,", Type::i32);
  const Layout& layout = offsets.layout;
  if (layout.cols != 1 || layout.batch != 1 || layout.rows < 1 || layout.rows > most_groups + 1) {
    refuse(
        Status::invalid_shape, offsets,
        formatted("they are {}, but must be one row or column of 1 to {}, one more than the groups",
                  describe(given.layout), most_groups + 1));
  }
  if (c.layout.batch != 1 || c.layout.rows > INT32_MAX) {
    refuse(
        Status::invalid_shape, c,
        formatted("it is {}, but groups share one matrix of under 2^31 rows", describe(c.layout)));
  }
  return offsets;
}

void check_batches(Operands& call) {
  const std::array<const View*, 3> of_groups{&call.b, call.bias ? &*call.bias : nullptr,
                                             call.b_scales ? &call.b_scales->values : nullptr};
  call.each_view([&](const View& view) {
    const Index batch = view.layout.batch;
    if (!call.offsets || std::ranges::count(of_groups, &view) == 0) {
      check_batch(view, call.c);
    } else if (batch != call.groups() && (batch != 1 || &view == &call.b)) {
      refuse(Status::invalid_shape, view,
             formatted("its batch is {}, but {} offsets make {} groups", batch, call.groups() + 1,
                       call.groups()));
    }
  });
  if (call.pre_activation && call.pre_activation->layout.batch != call.c.layout.batch) {
    refuse(Status::invalid_shape, *call.pre_activation,
           formatted("its batch is 1, but C's is {}", call.c.layout.batch));
  }
}

}  // namespace

void check_support(Type input, const DeviceFacts& device) {
  if (!device.supports(input)) {
    throw Error(Status::unsupported,
                formatted("{} needs cl_khr_fp64, which {} lacks", name_of(input), device.name));
  }
}

Scalar checked_scalar(const char* name, Scalar value, Type input) {
  const auto refusal = [&](std::string_view cause) {
    return Error(Status::invalid_argument,
                 formatted("{}: {}{:+}i {} {}", name, value.real(), value.imag(), cause,
                           name_of(sum_type(input))),
                 name);
  };
  if (!is_complex(input) && value.imag() != 0) throw refusal("is complex, but the sums are");
  if (is_integer(input)) {
    if (std::trunc(value.real()) != value.real())
      throw refusal("is not a whole number, but the sums are");
    if (value.real() < INT32_MIN || value.real() > INT32_MAX) throw refusal("overflows");
  }
  // A list has thousands of these, so the usual ones take a short cut.
  if (is_double(input)) return value;
  if (!is_complex(input) && !is_integer(input) && std::abs(value.real()) <= FLT_MAX)
    return static_cast<float>(value.real());
  const Scalar rounded = round_to(sum_type(input), value);
  if (std::isinf(rounded.real()) != std::isinf(value.real()) ||
      std::isinf(rounded.imag()) != std::isinf(value.imag()))
    throw refusal("overflows");
  return rounded;
}

void check_math(F32Math math) {
  if (std::ranges::find(all_f32_maths, math) == all_f32_maths.end()) {
    throw Error(Status::invalid_argument,
                formatted("{} is not an f32 math mode", static_cast<int>(math)));
  }
}

void check_batch(const View& input, const View& output) {
  const Layout& c = output.layout;
  // A view that was filled in by hand, with the batch left out, must not pass for an empty one.
  if (c.batch == 0 && c.batch_stride == 0 && c.rows > 0 && c.cols > 0)
    refuse(Status::invalid_shape, output,
           "its batch and batch stride are both 0; one matrix is a batch of 1");
  if (input.layout.batch != 1 && input.layout.batch != c.batch) {
    refuse(Status::invalid_shape, input,
           formatted("its batch is {}, but must be 1 or {}'s {}", input.layout.batch, output.name,
                     c.batch));
  }
}

Operands checked(const Operands& operands) {
  Operands call = operands;
  call.each_view(runtime::check_layout);
  check_types(call);
  check_options(call);
  check_shapes(call);
  complete_scales(call.a_scales, call.a, false, call.c.type);
  complete_scales(call.b_scales, call.b, true, call.c.type);
  for (const auto* view : {&call.gate, &call.residual, &call.pre_activation})
    if (*view) check_beside_c(**view, call.c);
  if (call.offsets) call.offsets = checked_offsets(*call.offsets, call.c);
  check_batches(call);
  call.alpha = checked_scalar("alpha", call.alpha, call.c.type);
  call.beta = checked_scalar("beta", call.beta, call.c.type);
  return call;
}

}  // namespace clgemm::engine
