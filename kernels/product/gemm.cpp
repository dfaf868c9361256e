// Chooses the kernel for a product and divides it among threads.
#include "kernels/product/gemm.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "core/memory/allocator.hpp"
#include "core/shape.hpp"
#include "core/span.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/loop/packings.hpp"
#include "kernels/product/gemm_half.hpp"
#include "kernels/product/gemm_onednn.hpp"
#include "kernels/product/gemm_vector.hpp"
#include "kernels/simd/targets.hpp"

namespace eagre::kernels {
namespace {

using core::Wide;

// The multiply-adds that take as long as the least task of `core::parallel_for`.
constexpr double kTaskWork = 16 * core::kTaskElements;
// What it costs to start one product, in the same unit.
constexpr double kCallWork = 4096;
// A product with fewer rows or columns than this waits for memory, and takes as long as if it had this many.
constexpr int64_t kMemoryBoundSize = 4;
// Blocks begin at multiples of these, which keeps tiles whole and cache lines unshared.
constexpr int64_t kRowMultiple = 2;
constexpr int64_t kColumnMultiple = 32;
constexpr int64_t kDepthMultiple = 16;

template <class T, class R>
double work_of(const Gemm<T, R>& product) {
  const auto [narrow, wide] = std::minmax(product.rows, product.columns);
  return static_cast<double>(std::max(narrow, kMemoryBoundSize) * wide) * static_cast<double>(product.depth);
}

// A plain loop ends this much work before the vector kernels have chosen their tiles. Starting and storing a
// sum costs it about two terms.
template <class T, class R>
bool is_tiny(const Gemm<T, R>& product) {
  constexpr int64_t kPlainWork = 96;
  return product.depth == 0 || product.rows * product.columns * (product.depth + 2) <= kPlainWork;
}

template <class T, class R>
void plain_gemm(const Gemm<T, R>& product) {
  for (int64_t row = 0; row < product.rows; ++row) {
    for (int64_t column = 0; column < product.columns; ++column) {
      Wide<T> sum =
          product.addend.data == nullptr ? Wide<T>{0} : static_cast<Wide<T>>(product.addend(row, column));
      for (int64_t k = 0; k < product.depth; ++k)
        sum += static_cast<Wide<T>>(product.left(row, k)) * static_cast<Wide<T>>(product.right(k, column));
      product.result(row, column) = static_cast<R>(sum);
    }
  }
}

template <class T, class R>
void multiply_here(const Gemm<T, R>& product, Panels<Wide<T>> panels) {
  if constexpr (core::Half<T>) {
    if (!is_tiny(product)) return half_gemm(product, panels);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!is_tiny(product)) return vector_gemm(product, panels);
  }
  plain_gemm(product);
}

// Up to this many rows, reading a weight where it lies is a fair part of the work.
constexpr int64_t kMostRowsForPacking = 96;
// A product of fewer rows reads each element of the weight once, and a smaller weight hardly leaves the
// first-level cache.
constexpr int64_t kFewestRowsForPacking = 4;
constexpr int64_t kSmallestPackedWeight = 4096;

template <class T, class R>
core::Ref<core::Storage> packed_weight(const Gemm<T, R>& product, core::Storage* weight) {
  if (weight == nullptr || product.rows < kFewestRowsForPacking || product.rows > kMostRowsForPacking ||
      product.depth * product.columns < kSmallestPackedWeight || product.left.row_stride == 1)
    return {};
  const int64_t width = panel_width<Wide<T>>();
  const Matrix<const T>& right = product.right;
  return kept_packing(
      {weight,
       {right.data - reinterpret_cast<const T*>(weight->data()), right.row_stride, right.column_stride,
        product.depth, product.columns},
       core::ceil_div(product.columns, width) * width * product.depth * int64_t{sizeof(Wide<T>)},
       [&](core::Storage& copy) {
         auto* const panels = reinterpret_cast<Wide<T>*>(copy.data());
         if constexpr (core::Half<T>) {
           pack_wide_panels(panels, right, product.depth, product.columns);
         } else {
           pack_panels(panels, right, product.depth, product.columns);
         }
       }});
}

// `bench-layers` is the evidence for these. oneDNN takes some microseconds to start a product, and one or two
// milliseconds to generate code for a new shape. A smaller product than this would wait many times as long.
constexpr double kOnednnWork = 1 << 24;
// bfloat16 instructions double its lead.
constexpr double kOnednnWorkInBFloat16 = 1 << 22;
// From here on that wait is tolerable, even if a size that `round_size` leaves alone keeps changing.
constexpr double kOnednnWorkOfAnySize = 1 << 28;
// On AVX2 the tiles are ahead, but for the largest products with a transposed right factor.
constexpr double kOnednnWorkOnAvx2 = 1 << 30;
// Below this size in any dimension, oneDNN's copies of the factors outweigh its arithmetic.
constexpr int64_t kOnednnSize = 32;
// The sizes of layers are multiples of this, and few sizes that vary are.
constexpr int64_t kLayerMultiple = 16;

// The rows of a batch are the rows of the left factor or, in a weight's gradient, the terms of the sum.
template <class T, class R>
bool sums_over_batch(const Gemm<T, R>& product) {
  return product.left.column_stride != 1;
}

template <class T>
constexpr bool kOnednnTakes = std::is_same_v<T, float> || std::is_same_v<T, core::BFloat16>;

template <class T, class R>
bool goes_to_onednn(const Gemm<T, R>& product) {
  if constexpr (kOnednnTakes<T>) {
    const double work = work_of(product);
    if (work < (core::Half<T> ? kOnednnWorkInBFloat16 : kOnednnWork) ||
        std::min({product.rows, product.columns, product.depth}) < kOnednnSize || !suits_onednn(product))
      return false;
    if (!core::Half<T> && simd_level() == SimdLevel::Avx2)
      return work >= kOnednnWorkOnAvx2 && product.right.column_stride != 1;
    const int64_t width = sums_over_batch(product) ? product.rows : product.depth;
    return work >= kOnednnWorkOfAnySize ||
           (width % kLayerMultiple == 0 && product.columns % kLayerMultiple == 0);
  }
  return false;
}

// Keeps the three leading bits, so that batches of any size need four kernels for each doubling.
int64_t round_size(int64_t size) {
  const auto unit = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size)) / 4);
  return size - size % unit;
}

// One dimension of a product, cut into nearly equal parts.
struct Cut {
  int64_t size;
  int64_t multiple;
  int parts = 1;

  double length() const { return static_cast<double>(size) / parts; }
  int64_t start(int part) const {
    return std::min(size, core::ceil_div(size * part / parts, multiple) * multiple);
  }
  int64_t count(int part) const { return start(part + 1) - start(part); }
};

struct Grid {
  Cut rows;
  Cut columns;
  Cut depth;
};

// How many times longer than the other dimensions the depth must be to be cut first. That takes a pass to add
// up the parts. A thin product hardly feels it, and gains more if each thread reads one run of the large
// factor.
template <class T, class R>
double depth_threshold(const Gemm<T, R>& product) {
  // The parts of a half result would each be rounded.
  if (core::Half<R>) return std::numeric_limits<double>::infinity();
  const bool depth_is_outermost =
      product.rows <= product.columns ? product.right.column_stride == 1 : product.left.row_stride == 1;
  return std::min(product.rows, product.columns) <= kMemoryBoundSize && depth_is_outermost ? 1.0 / 16 : 3;
}

// Cutting a dimension repeats the traffic of the one matrix that lacks it, so the longest is cut first.
template <class T, class R>
Grid grid_for(const Gemm<T, R>& product, int tasks) {
  Grid grid{
      {product.rows, kRowMultiple}, {product.columns, kColumnMultiple}, {product.depth, kDepthMultiple}};
  for (int factor = 2; tasks > 1; ++factor) {
    for (; tasks % factor == 0; tasks /= factor) {
      Cut& longer = grid.rows.length() >= grid.columns.length() ? grid.rows : grid.columns;
      (grid.depth.length() > depth_threshold(product) * longer.length() ? grid.depth : longer).parts *=
          factor;
    }
  }
  return grid;
}

template <class T, class R>
void add_partial_results(const Gemm<T, R>& product, const R* partial, int64_t count) {
  const int64_t size = product.rows * product.columns;
  core::parallel_for(product.rows, core::grain_for(count * product.columns), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      R* sums = &product.result(row, 0);
      for (int64_t part = 0; part < count; ++part) {
        const R* terms = partial + part * size + row * product.columns;
        for (int64_t i = 0; i < product.columns; ++i) sums[i] += terms[i];
      }
    }
  });
}

template <class T, class R>
void parallel_gemm(const Gemm<T, R>& product, Panels<Wide<T>> panels, int tasks) {
  const Grid grid = grid_for(product, tasks);
  const int64_t size = product.rows * product.columns;
  const core::Scratch<R> partial(std::max<int64_t>((grid.depth.parts - 1) * size, 1));
  core::parallel_tasks(tasks, [&](int task) {
    const int column = task % grid.columns.parts;
    const int row = task / grid.columns.parts % grid.rows.parts;
    const int layer = task / grid.columns.parts / grid.rows.parts;
    Gemm<T, R> part = product.terms(grid.depth.start(layer), grid.depth.count(layer));
    if (layer > 0) {
      part.result = {partial.data() + (layer - 1) * size, product.columns};
      part.addend = {};
    }
    multiply_here(part.block(grid.rows.start(row), grid.columns.start(column), grid.rows.count(row),
                             grid.columns.count(column)),
                  panels.from(grid.depth.start(layer), grid.columns.start(column)));
  });
  if constexpr (!core::Half<R>) {
    if (grid.depth.parts > 1) add_partial_results(product, partial.data(), grid.depth.parts - 1);
  }
}

}  // namespace

template <class T, class R>
bool gemm_mostly_with_onednn(const Gemm<T, R>& product) {
  const bool cuts_depth = sums_over_batch(product) && !core::Half<R>;
  const int64_t size = cuts_depth ? product.depth : product.rows;
  const auto part = [&](int64_t start, int64_t count) {
    return cuts_depth ? product.terms(start, count) : product.block(start, 0, count, product.columns);
  };
  const int64_t round = round_size(size);
  if (!onednn_gemm(part(0, round))) return false;
  if (round < size) tiled_gemm(part(round, size - round));
  return true;
}

template <class T>
void serial_gemm(const Gemm<T>& product) {
  multiply_here(product, {});
}

template <class T, class R>
void tiled_gemm(const Gemm<T, R>& product, core::Storage* weight) {
  core::Ref<core::Storage> packed;
  Panels<Wide<T>> panels;
  if constexpr (std::is_floating_point_v<Wide<T>>) {
    packed = packed_weight(product, weight);
    if (packed)
      panels = {reinterpret_cast<const Wide<T>*>(packed->data()), product.depth, panel_width<Wide<T>>()};
  }
  core::Span::ran_with({"eagre:tiles"});
  const double work = work_of(product);
  const auto tasks = work < 2 * kTaskWork ? 1 : std::min<double>(get_num_threads(), work / kTaskWork);
  tasks == 1 ? multiply_here(product, panels) : parallel_gemm(product, panels, static_cast<int>(tasks));
}

template <class T, class R>
void gemm(const Gemm<T, R>& product, core::Storage* weight) {
  if constexpr (kOnednnTakes<T>) {
    if (goes_to_onednn(product) && gemm_mostly_with_onednn(product)) return;
  }
  tiled_gemm(product, weight);
}

template <class T>
void batched_gemm(int64_t count, core::FunctionRef<Gemm<T>(int64_t)> product_at) {
  if (count == 0) return;
  const double work = work_of(product_at(0));
  // Threads take whole products for as long as each can have one. They share those that are left, if large.
  int64_t shared = work < 2 * kTaskWork ? 0 : count % get_num_threads();
  if (goes_to_onednn(product_at(0))) shared = count;
  const auto grain = static_cast<int64_t>(std::max(kTaskWork / (work + kCallWork), 1.0));
  if (shared < count) core::Span::ran_with({"eagre:tiles"});
  core::parallel_for(count - shared, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) serial_gemm(product_at(i));
  });
  for (int64_t i = count - shared; i < count; ++i) gemm(product_at(i));
}

#define EAGRE_INSTANTIATE_GEMM(T)                           \
  template void gemm(const Gemm<T>&, core::Storage*);       \
  template void tiled_gemm(const Gemm<T>&, core::Storage*); \
  template void serial_gemm(const Gemm<T>&);                \
  template void batched_gemm(int64_t, core::FunctionRef<Gemm<T>(int64_t)>);
EAGRE_INSTANTIATE_GEMM(float)
EAGRE_INSTANTIATE_GEMM(double)
EAGRE_INSTANTIATE_GEMM(uint8_t)
EAGRE_INSTANTIATE_GEMM(uint32_t)
EAGRE_INSTANTIATE_GEMM(uint64_t)
EAGRE_INSTANTIATE_GEMM(core::BFloat16)
EAGRE_INSTANTIATE_GEMM(core::Float16)
#undef EAGRE_INSTANTIATE_GEMM
template void gemm(const Gemm<core::BFloat16, float>&, core::Storage*);
template void gemm(const Gemm<core::Float16, float>&, core::Storage*);
template bool gemm_mostly_with_onednn(const Gemm<float>&);

}  // namespace eagre::kernels
