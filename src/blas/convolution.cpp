#include "blas/convolution.hpp"

#include "blas/rules.hpp"
#include "blas/sweep.hpp"
#include "blas/trial.hpp"
#include "blas/workspace.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

/// Member for member as Sliding in cl_kernels/blas/window.cl.
struct SlidingArgument {
  SweepArgument sweep;
  Axis y, x;
  arguments::View image, columns;
  std::int64_t first_place;
  arguments::Scalar beta;
};

/// As Convolution in cl_kernels/blas/convolve.cl.
struct ConvolutionArgument {
  SlidingArgument sliding;
  arguments::View kernels, result;
  std::int64_t channels;
};

void check_image(const SlidingWindow& window, const View& image) {
  check_matrix(image);
  check_shape(image, image.layout.rows, window.pixels, "to have the window's pixels");
}

void check_columns(const SlidingWindow& window, const View& columns, const View& image) {
  check_image(window, image);
  check_matrix(columns);
  check_types(image, {&columns});
  check_shape(columns, window.column_height(image.layout.rows), window.places,
              "to have a row for each tap of each channel, and a column for each place");
}

enum class Kernel { im2col, col2im, convolve };

void prove(Trial& trial, Kernel kernel, Type type);

/// Runs im2col or col2im over `swept`, which is channels x places or channels x pixels.
void slide(Steps& steps, Kernel kernel, const SlidingWindow& window, const Layout& swept,
           SlidingArgument sliding, const View& from, const View& to) {
  const bool threads = steps.in_threads(), unfolds = kernel == Kernel::im2col;
  const Index channels = threads ? 1 : 4;
  const Index cols = threads ? 2048 : 1;
  ProgramSource source =
      sweep_source(steps, to.type, to.type, threads ? natural_width(steps, to.type) : 2);
  source.define("CHANNELS", channels);
  source.define("PIXELS", cols);
  source.include({cl_kernels::write_run, cl_kernels::window,
                  unfolds ? cl_kernels::im2col : cl_kernels::col2im});

  const Index turns = 2 * std::min(window.taps, max_index / cols) * std::min(cols, swept.cols);
  const Sweep sweep(steps, swept, {channels, cols, turns});
  sliding.sweep = sweep.argument;
  sliding.y = window.y;
  sliding.x = window.x;
  steps.launch(source, unfolds ? "im2col" : "col2im", sweep.grid,
               {sliding, {to.buffer, from.buffer}},
               [&](Trial& trial) { prove(trial, kernel, to.type); });
}

/// The columns of as many places as there is room for, from `first_place` on.
void lay_out(Steps& steps, const SlidingWindow& window, const View& image, const View& columns,
             Index first_place) {
  slide(steps, Kernel::im2col, window,
        {.rows = image.layout.rows, .cols = columns.layout.cols, .batch = columns.layout.batch},
        {.image = argument(image), .columns = argument(columns), .first_place = first_place}, image,
        columns);
}

void convolve_directly(Steps& steps, const SlidingWindow& window, const View& kernels,
                       const View& image, const View& result) {
  const int width = natural_width(steps, result.type);
  ProgramSource source = sweep_source(steps, result.type, result.type, width);
  source.include(
      {cl_kernels::single, cl_kernels::write_run, cl_kernels::window, cl_kernels::convolve});
  const Sweep sweep(steps, result.layout,
                    {width / parts_of(result.type), 1, kernels.layout.cols + 2 * window.taps});
  const ConvolutionArgument job{{sweep.argument, window.y, window.x, argument(image)},
                                argument(kernels),
                                argument(result),
                                image.layout.rows};
  steps.launch(source, "convolve", sweep.grid, {job, {result.buffer, kernels.buffer, image.buffer}},
               [&](Trial& trial) { prove(trial, Kernel::convolve, result.type); });
}

void fold(Steps& steps, const SlidingWindow& window, const View& columns, Scalar beta,
          const View& image) {
  slide(
      steps, Kernel::col2im, window, image.layout,
      {.image = argument(image), .columns = argument(columns), .beta = argument(beta, image.type)},
      columns, image);
}

/// A window that moves pixel by pixel, and then one that strides, is dilated and is flipped.
void prove(Trial& trial, Kernel kernel, Type type) {
  constexpr Index channels = 5, filters = 17, batch = 2;
  for (const Index step : {1, 2}) {
    const bool second = step == 2;
    const SlidingWindow window({{3, 2, 1, step, step}, {37, 3, 1, step, step}, step - 1});
    const reference::Sliding sliding{{3, 2, 1, step, step}, {37, 3, 1, step, step}, second};
    const Index height = window.column_height(channels);
    const Sample image = trial.matrix(type, channels, window.pixels, batch, {.by_rows = !second});
    const Sample columns = trial.matrix(type, height, window.places, batch, {.conjugate = second});
    const reference::Formula laid_out = unfolded(sliding, image.stored());
    if (kernel == Kernel::im2col) {
      trial.expect(columns, laid_out);
      lay_out(trial.steps, window, image.view, columns.view, 0);
    } else if (kernel == Kernel::col2im) {
      const Scalar beta = second ? some_scalar(type, 2) : 0;
      trial.expect(image, folded(sliding, columns.stored(), beta, image.stored()));
      fold(trial.steps, window, columns.view, beta, image.view);
    } else {
      const Sample taps = trial.matrix(type, height, window.places, batch, {},
                                       [&](Index entry, Index row, Index col) {
                                         return laid_out.value({entry, row, col}).rounded();
                                       });
      const Sample kernels =
          trial.matrix(type, second ? filters : 1, height, batch, {.shared = true});
      const Sample result = trial.matrix(type, kernels.view.layout.rows, window.places, batch);
      trial.expect(result,
                   reference::Update{{{1, kernels.stored(), taps.stored()}}, 0, result.stored()});
      convolve_directly(trial.steps, window, kernels.view, image.view, result.view);
    }
  }
}

/// The columns of as many whole images as the workspace holds, or else of some places of one.
/// Nothing, if there is no room for that.
std::optional<View> staged_columns(Steps& steps, Index height, const View& result) {
  const Index unit = pitch_unit(result.type);
  const Index places = result.layout.cols;
  const Index units_per_image = ceil_div(places, unit);
  // GEMM is slow on fewer places at a time.
  const Index least_units = 512 / unit;
  const Index units = take_workspace(steps, height * unit * size_of(result.type), least_units,
                                     units_per_image * result.layout.batch);
  if (units == 0) return std::nullopt;
  const Index pieces = ceil_div(units_per_image, units);
  const Index cols = std::min(places, ceil_div(units_per_image, pieces) * unit);
  const Index batch = std::max<Index>(units / units_per_image, 1);
  return View{"columns", runtime::scratch_buffer(), result.type,
              pitched(height, cols, batch, result.type)};
}

void convolve_in_pieces(Steps& steps, const SlidingWindow& window, const View& kernels,
                        const View& image, const View& result, const View& stage) {
  const Layout& whole = result.layout;
  for (Index entry = 0; entry < whole.batch; entry += stage.layout.batch) {
    const Entries some{entry, std::min(stage.layout.batch, whole.batch - entry)};
    for (Index place = 0; place < whole.cols; place += stage.layout.cols) {
      const Index places = std::min(stage.layout.cols, whole.cols - place);
      const View columns = Entries{0, some.count}.of(stage.block(0, 0, stage.layout.rows, places));
      lay_out(steps, window, some.of(image), columns, place);
      steps.gemm(1, some.of(kernels), columns, 0,
                 some.of(result.block(0, place, whole.rows, places)));
    }
  }
}

}  // namespace

void im2col(Steps& steps, const SlidingWindow& window, View image, const View& columns) {
  check_columns(window, columns, image);
  share_batch(columns, {&image});
  if (columns.layout.empty()) return;
  steps.claim({{image, Access::read}, {columns, Access::write}});
  if (image.layout.empty()) image.buffer = nullptr;
  lay_out(steps, window, image, columns, 0);
}

void col2im(Steps& steps, const SlidingWindow& window, View columns, Scalar beta,
            const View& image) {
  check_columns(window, columns, image);
  share_batch(image, {&columns});
  beta = checked_scalar("beta", beta, image.type);
  if (image.layout.empty()) return;
  steps.claim({{columns, Access::read}, {image, access_for(beta)}});
  fold(steps, window, columns, beta, image);
}

void convgemm(Steps& steps, const SlidingWindow& window, View kernels, View image,
              const View& result) {
  check_image(window, image);
  check_matrix(kernels);
  check_matrix(result);
  check_types(image, {&kernels, &result});
  const Index height = window.column_height(image.layout.rows);
  check_shape(kernels, kernels.layout.rows, height,
              "to have a column for each tap of each channel");
  check_shape(result, kernels.layout.rows, window.places,
              "to have a row for each filter and a column for each place");
  share_batch(result, {&kernels, &image});
  if (result.layout.empty()) return;
  steps.claim({{kernels, Access::read}, {image, Access::read}, {result, Access::write}});
  if (image.layout.empty()) image.buffer = nullptr;

  if (height == 0 || (window.y.is_identity() && window.x.is_identity())) {
    steps.gemm(1, kernels, image.block(0, 0, height, window.places), 0, result);
  } else if (const std::optional<View> stage = staged_columns(steps, height, result)) {
    convolve_in_pieces(steps, window, kernels, image, result, *stage);
  } else {
    convolve_directly(steps, window, kernels, image, result);
  }
}

}  // namespace clgemm::blas
