// Chooses the kernel for a product and divides it among threads.
#include "kernels/product/gemm.hpp"

#include <algorithm>
#include <type_traits>

#include "core/memory/allocator.hpp"
#include "core/shape.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/product/gemm_onednn.hpp"
#include "kernels/product/gemm_vector.hpp"
#include "kernels/simd/targets.hpp"

namespace eagre::kernels {
namespace {

// The multiply-adds that take as long as the least task of `core::parallel_for`.
constexpr double kTaskWork = 16 * core::kTaskElements;
// What it costs to start one product, in the same unit.
constexpr double kCallWork = 4096;
// A product with fewer rows or columns than this waits for memory, and takes as long as if it had this many.
constexpr int64_t kMemoryBoundSize = 4;
// Blocks begin at multiples of these, which keeps tiles whole and cache lines unshared.
constexpr int64_t kRowMultiple = 2;
constexpr int64_t kColumnMultiple = 16;

template <class T>
double work_of(const Gemm<T>& product) {
  const auto [narrow, wide] = std::minmax(product.rows, product.columns);
  return static_cast<double>(std::max(narrow, kMemoryBoundSize) * wide) * static_cast<double>(product.depth);
}

// oneDNN takes about half a millisecond to generate code for a shape, so a thread's share must take several.
constexpr double kOnednnWork = 1 << 27;
// Below this size in any dimension, its copies of the factors outweigh its arithmetic.
constexpr int64_t kOnednnSize = 64;

// Our tiles are shaped for AVX2, where they measure faster than oneDNN at every size. It has code that is
// shaped for each of the other x86 CPUs.
bool repays_onednn([[maybe_unused]] const Gemm<float>& product) {
#ifdef __x86_64__
  return simd_level() != SimdLevel::Avx2 && work_of(product) >= kOnednnWork * get_num_threads() &&
         std::min({product.rows, product.columns, product.depth}) >= kOnednnSize;
#else
  return false;
#endif
}

// A plain loop ends this much work before the vector kernels have chosen their tiles. Starting and storing a
// sum costs it about two terms.
template <class T>
bool is_tiny(const Gemm<T>& product) {
  constexpr int64_t kPlainWork = 96;
  return product.depth == 0 || product.rows * product.columns * (product.depth + 2) <= kPlainWork;
}

template <class T>
void plain_gemm(const Gemm<T>& product) {
  for (int64_t row = 0; row < product.rows; ++row) {
    for (int64_t column = 0; column < product.columns; ++column) {
      T sum = product.addend.data == nullptr ? T{0} : product.addend(row, column);
      for (int64_t k = 0; k < product.depth; ++k) sum += product.left(row, k) * product.right(k, column);
      product.result(row, column) = sum;
    }
  }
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
template <class T>
double depth_threshold(const Gemm<T>& product) {
  const bool depth_is_outermost =
      product.rows <= product.columns ? product.right.column_stride == 1 : product.left.row_stride == 1;
  return std::min(product.rows, product.columns) <= kMemoryBoundSize && depth_is_outermost ? 1.0 / 16 : 3;
}

// Cutting a dimension repeats the traffic of the one matrix that lacks it, so the longest is cut first.
template <class T>
Grid grid_for(const Gemm<T>& product, int tasks) {
  Grid grid{
      {product.rows, kRowMultiple}, {product.columns, kColumnMultiple}, {product.depth, kColumnMultiple}};
  for (int factor = 2; tasks > 1; ++factor) {
    for (; tasks % factor == 0; tasks /= factor) {
      Cut& longer = grid.rows.length() >= grid.columns.length() ? grid.rows : grid.columns;
      (grid.depth.length() > depth_threshold(product) * longer.length() ? grid.depth : longer).parts *=
          factor;
    }
  }
  return grid;
}

template <class T>
void add_partial_results(const Gemm<T>& product, const T* partial, int64_t count) {
  const int64_t size = product.rows * product.columns;
  core::parallel_for(product.rows, core::grain_for(count * product.columns), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      T* sums = &product.result(row, 0);
      for (int64_t part = 0; part < count; ++part) {
        const T* terms = partial + part * size + row * product.columns;
        for (int64_t i = 0; i < product.columns; ++i) sums[i] += terms[i];
      }
    }
  });
}

template <class T>
void parallel_gemm(const Gemm<T>& product, int tasks) {
  const Grid grid = grid_for(product, tasks);
  const int64_t size = product.rows * product.columns;
  const core::Scratch<T> partial(std::max<int64_t>((grid.depth.parts - 1) * size, 1));
  core::parallel_tasks(tasks, [&](int task) {
    const int column = task % grid.columns.parts;
    const int row = task / grid.columns.parts % grid.rows.parts;
    const int layer = task / grid.columns.parts / grid.rows.parts;
    Gemm<T> part = product.terms(grid.depth.start(layer), grid.depth.count(layer));
    if (layer > 0) {
      part.result = {partial.data() + (layer - 1) * size, product.columns};
      part.addend = {};
    }
    serial_gemm(part.block(grid.rows.start(row), grid.columns.start(column), grid.rows.count(row),
                           grid.columns.count(column)));
  });
  if (grid.depth.parts > 1) add_partial_results(product, partial.data(), grid.depth.parts - 1);
}

}  // namespace

template <class T>
void serial_gemm(const Gemm<T>& product) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!is_tiny(product)) return vector_gemm(product);
  }
  plain_gemm(product);
}

template <class T>
void gemm(const Gemm<T>& product) {
  const double work = work_of(product);
  if (work < 2 * kTaskWork) return serial_gemm(product);
  if constexpr (std::is_same_v<T, float>) {
    if (repays_onednn(product) && suits_onednn(product)) return onednn_gemm(product);
  }
  const auto tasks = static_cast<int>(std::min<double>(get_num_threads(), work / kTaskWork));
  if (tasks == 1) return serial_gemm(product);
  parallel_gemm(product, tasks);
}

template <class T>
void batched_gemm(int64_t count, core::FunctionRef<Gemm<T>(int64_t)> product_at) {
  if (count == 0) return;
  const double work = work_of(product_at(0));
  // Threads take whole products for as long as each can have one. They share those that are left, if large.
  const int64_t shared = work < 2 * kTaskWork ? 0 : count % get_num_threads();
  const auto grain = static_cast<int64_t>(std::max(kTaskWork / (work + kCallWork), 1.0));
  core::parallel_for(count - shared, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) serial_gemm(product_at(i));
  });
  for (int64_t i = count - shared; i < count; ++i) gemm(product_at(i));
}

#define EAGRE_INSTANTIATE_GEMM(T)            \
  template void gemm(const Gemm<T>&);        \
  template void serial_gemm(const Gemm<T>&); \
  template void batched_gemm(int64_t, core::FunctionRef<Gemm<T>(int64_t)>);
EAGRE_INSTANTIATE_GEMM(float)
EAGRE_INSTANTIATE_GEMM(double)
EAGRE_INSTANTIATE_GEMM(uint8_t)
EAGRE_INSTANTIATE_GEMM(uint32_t)
EAGRE_INSTANTIATE_GEMM(uint64_t)
#undef EAGRE_INSTANTIATE_GEMM

}  // namespace eagre::kernels
