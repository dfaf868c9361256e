#include "kernels/reduce/fold.hpp"

#include <algorithm>

#include "core/half.hpp"
#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/reduce/fold_loops.hpp"
#include "kernels/reduce/sum.hpp"

namespace eagre::kernels {
namespace {

using core::impl;

// An adjacent run is folded in pieces of this length, which gives each lane about as many terms as a block
// has rows.
constexpr int64_t kRunLength = 2048;
// The columns of one task: wide enough to stream, and narrow enough for their results to stay in cache.
constexpr int64_t kBandColumns = 1024;
// A fold only reads, so a task needs more elements than usual.
constexpr int64_t kElementsPerUnitOfWork = 2;

class Tree {
 public:
  Tree(Fold fold, Dtype dtype)
      : fold_(fold),
        dtype_(dtype),
        input_width_(static_cast<int64_t>(element_size(dtype))),
        width_(static_cast<int64_t>(element_size(core::wide_dtype(dtype)))),
        loops_(fold_loops(fold, dtype)) {}

  void run(std::byte* output, const std::byte* input, int64_t outer, int64_t length, int64_t inner) const {
    constexpr int64_t kSideBySide = 2 * kNarrowestColumnSum;
    if (!takes_runs(inner) && inner < kNarrowestColumnSum && length > kSideBySide &&
        length % kSideBySide == 0) {
      const core::Scratch<std::byte> partial(outer * kSideBySide * inner * width_);
      run(partial.data(), input, outer, length / kSideBySide, kSideBySide * inner);
      return upper_levels().run(output, partial.data(), outer, kSideBySide, inner);
    }
    const int64_t piece = takes_runs(inner) ? kRunLength / inner : kSumBlockRows;
    if (length <= piece) return run_level(output, input, outer, length, inner, piece);
    const int64_t pieces = core::ceil_div(length, piece);
    const core::Scratch<std::byte> partial(outer * pieces * inner * width_);
    run_level(partial.data(), input, outer, length, inner, piece);
    upper_levels().run(output, partial.data(), outer, pieces, inner);
  }

 private:
  bool takes_runs(int64_t inner) const {
    return inner == 1 || (inner == 2 && loops_.runs_of_pairs != nullptr);
  }
  Tree upper_levels() const {
    return {fold_ == Fold::SumOfSquares ? Fold::Sum : fold_, core::wide_dtype(dtype_)};
  }

  // [outer, length, inner] to [outer, pieces, inner].
  void run_level(std::byte* output, const std::byte* input, int64_t outer, int64_t length, int64_t inner,
                 int64_t piece) const {
    const auto runs = inner == 1 ? loops_.runs : loops_.runs_of_pairs;
    const int64_t pieces = core::ceil_div(length, piece);
    const int64_t bands = core::ceil_div(inner, kBandColumns);
    const int64_t work = std::min(length, piece) * std::min(inner, kBandColumns) / kElementsPerUnitOfWork;
    core::parallel_for(outer * pieces * bands, core::grain_for(work), [&](int64_t begin, int64_t end) {
      if (takes_runs(inner) && pieces == 1)
        return runs(output + begin * inner * width_, input + begin * length * inner * input_width_,
                    end - begin, length);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % bands * kBandColumns;
        const int64_t start = task / bands % pieces * piece;
        const std::byte* values =
            input + ((task / bands / pieces * length + start) * inner + column) * input_width_;
        std::byte* results = output + (task / bands * inner + column) * width_;
        const int64_t count = std::min(piece, length - start);
        if (takes_runs(inner)) {
          runs(results, values, 1, count);
        } else {
          loops_.columns(results, values, count, inner, std::min(kBandColumns, inner - column));
        }
      }
    });
  }

  Fold fold_;
  Dtype dtype_;
  int64_t input_width_;
  int64_t width_;
  FoldLoops loops_;
};

}  // namespace

void fold_middle(Fold fold, const Tensor& output, const Tensor& input, int64_t outer, int64_t length,
                 int64_t inner) {
  Tree(fold, impl(input).dtype)
      .run(core::data<std::byte>(output), core::data<std::byte>(input), outer, length, inner);
}

BoundKernel bind_fold(Fold fold, Dtype dtype, int64_t outer, int64_t length, int64_t inner) {
  return [=, tree = Tree(fold, dtype)](std::byte* const* addresses, core::Storage* /*weight*/) {
    tree.run(addresses[1], addresses[0], outer, length, inner);
  };
}

void locate_in_middle(const Tensor& indices, const Tensor& values, const Tensor& input, int64_t outer,
                      int64_t length, int64_t inner) {
  // Only columns can be shared out here, so the bands are narrower.
  constexpr int64_t kColumns = kBandColumns / 4;
  const LocateLoop loop = locate_loop(impl(input).dtype);
  const auto width = static_cast<int64_t>(element_size(impl(input).dtype));
  const int64_t bands = core::ceil_div(inner, kColumns);
  core::parallel_for(outer * bands, core::grain_for(length * std::min(inner, kColumns)),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t task = begin; task < end; ++task) {
                         const int64_t matrix = task / bands;
                         const int64_t column = task % bands * kColumns;
                         loop(core::data<int64_t>(indices) + matrix * inner + column,
                              core::data<std::byte>(values) + (matrix * inner + column) * width,
                              core::data<std::byte>(input) + (matrix * length * inner + column) * width,
                              length, inner, std::min(kColumns, inner - column));
                       }
                     });
}

}  // namespace eagre::kernels
