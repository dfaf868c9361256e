// Blocks hold a column for each query. So the keys and values are never transposed, and the lanes of a vector
// belong to separate softmaxes and are never summed across.
#include "kernels/product/attention.hpp"

#include <algorithm>
#include <optional>

#include "core/memory/allocator.hpp"
#include "core/shape.hpp"
#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/product/attention.cpp"
#include "kernels/simd/simd.hpp"
// These need `Vec`.
#include "kernels/product/gemm_pack.hpp"
#include "kernels/simd/vector_math.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// The scores of a block and their gradients fit in a first-level cache together.
constexpr int64_t kKeyBlock = 96;
constexpr double kMasked = -std::numeric_limits<double>::infinity();

// Working memory with one column for each query of a block.
template <class T>
class Columns {
 public:
  Columns(int64_t rows, const AttentionHead<T>& head)
      : stride_(query_block(head.queries)), memory_(rows * stride_) {}

  Matrix<T> matrix() const { return {memory_.data(), stride_}; }
  HWY_INLINE Vec<T> get(int64_t row, int64_t column) const {
    return Vec<T>::load(&memory_[row * stride_ + column]);
  }
  HWY_INLINE void set(int64_t row, int64_t column, Vec<T> values) const {
    values.store(&memory_[row * stride_ + column]);
  }
  void fill(int64_t rows, double value) const {
    std::fill_n(memory_.data(), rows * stride_, static_cast<T>(value));
  }

 private:
  int64_t stride_;
  core::Scratch<T> memory_;
};

// The scores of one block of queries after another, against a block of keys at a time.
template <class T>
class Scores {
 public:
  using V = Vec<T>;

  explicit Scores(const AttentionHead<T>& head)
      : block(kKeyBlock, head), head_(head), queries_(head.key_width, head) {}

  void start(int64_t first_query) {
    first = first_query;
    count = std::min(query_block(head_.queries), head_.queries - first);
    width = core::ceil_div(count, V::kLanes) * V::kLanes;
    keys = head_.is_causal ? std::min(head_.keys, first + count) : head_.keys;
    load(queries_, head_.query.from(first, 0).transposed(), head_.key_width);
    scale_queries();
  }

  // Takes one column for each query from `source`, and zeros for the lanes beyond the last query.
  void load(const Columns<T>& target, const Matrix<const T>& source, int64_t rows) const {
    if (count < width) target.fill(rows, 0);
    pack<T>(target.matrix(), source, rows, count);
  }

  void store(const Matrix<T>& target, const Columns<T>& source, int64_t rows) const {
    pack<T>(target.from(first, 0), source.matrix().transposed(), count, rows);
  }

  void compute(int64_t first_key, int64_t key_count) const {
    const bool has_mask = head_.mask.data != nullptr;
    if (has_mask) load(block, head_.mask.from(first, first_key).transposed(), key_count);
    serial_gemm<T>({key_count, width, head_.key_width, head_.key.from(first_key, 0), queries_.matrix(),
                    block.matrix(), has_mask ? block.matrix() : Matrix<T>()});
    if (head_.is_causal) hide_future(first_key, key_count);
  }

  int64_t first = 0;
  int64_t count = 0;
  int64_t width = 0;  // The count, rounded up to whole vectors.
  int64_t keys = 0;   // How many keys these queries can see.
  Columns<T> block;

 private:
  void scale_queries() const {
    for (int64_t row = 0; row < head_.key_width; ++row) {
      for (int64_t i = 0; i < width; i += V::kLanes) queries_.set(row, i, queries_.get(row, i) * head_.scale);
    }
  }

  void hide_future(int64_t first_key, int64_t key_count) const {
    for (int64_t row = std::max<int64_t>(first + 1 - first_key, 0); row < key_count; ++row) {
      const int64_t earlier = first_key + row - first;
      for (int64_t i = 0; i < earlier; i += V::kLanes)
        block.set(row, i,
                  choose(first_lanes<T>(std::min(earlier - i, V::kLanes)), kMasked, block.get(row, i)));
    }
  }

  const AttentionHead<T>& head_;
  Columns<T> queries_;
};

// A softmax that sees its scores a block at a time, and rescales what it has summed when the largest grows.
template <class T>
class Forward {
 public:
  using V = Vec<T>;

  explicit Forward(const AttentionHead<T>& head)
      : head_(head), scores_(head), output_(head.value_width, head) {}

  void run(int64_t first_query) {
    scores_.start(first_query);
    largest_.fill(1, kMasked);
    totals_.fill(1, 0);
    for (int64_t key = 0; key < scores_.keys; key += kKeyBlock) {
      const int64_t count = std::min(kKeyBlock, scores_.keys - key);
      scores_.compute(key, count);
      for (int64_t i = 0; i < scores_.width; i += V::kLanes) exponentiate(i, count, key > 0);
      serial_gemm<T>({head_.value_width, scores_.width, count, head_.value.from(key, 0).transposed(),
                      scores_.block.matrix(), output_.matrix(), key > 0 ? output_.matrix() : Matrix<T>()});
    }
    for (int64_t i = 0; i < scores_.width; i += V::kLanes) normalize(i);
    scores_.store(head_.output, output_, head_.value_width);
  }

 private:
  // Queries that have seen only masked keys get exponentials of zero, not of NaN.
  static HWY_INLINE V shift_for(V largest) { return choose(largest == kMasked, 0, largest); }

  void exponentiate(int64_t column, int64_t keys, bool has_output) const {
    const Columns<T>& block = scores_.block;
    V largest = largest_.get(0, column);
    for (int64_t row = 0; row < keys; ++row) largest = larger(largest, block.get(row, column));
    const V shift = shift_for(largest);
    V total = V::splat(0);
    for (int64_t row = 0; row < keys; ++row) {
      const V power = exp(block.get(row, column) - shift);
      block.set(row, column, power);
      total = total + power;
    }
    const V decay = exp(largest_.get(0, column) - shift);
    if (has_output) scale_output(column, decay);
    totals_.set(0, column, multiply_add(totals_.get(0, column), decay, total));
    largest_.set(0, column, largest);
  }

  void normalize(int64_t column) const {
    const V total = totals_.get(0, column);
    const V factor = choose(total == 0, 0, 1 / total);
    scale_output(column, factor);
    const Matrix<T> statistics = head_.statistics.from(0, scores_.first + column);
    const int64_t count = std::min(V::kLanes, scores_.count - column);
    shift_for(largest_.get(0, column)).store(&statistics(0, 0), count);
    factor.store(&statistics(1, 0), count);
  }

  HWY_INLINE void scale_output(int64_t column, V factor) const {
    for (int64_t row = 0; row < head_.value_width; ++row)
      output_.set(row, column, output_.get(row, column) * factor);
  }

  const AttentionHead<T>& head_;
  Scores<T> scores_;
  Columns<T> output_;
  Columns<T> largest_{1, head_};
  Columns<T> totals_{1, head_};
};

// Recomputes the probabilities from the statistics. It adds to the gradients of the keys and the values.
template <class T>
class Backward {
 public:
  using V = Vec<T>;

  Backward(const AttentionHead<T>& head, const AttentionGradients<T>& gradients)
      : head_(head),
        gradients_(gradients),
        scores_(head),
        output_(head.value_width, head),
        d_output_(head.value_width, head),
        d_query_(head.key_width, head) {}

  void run(int64_t first_query) {
    scores_.start(first_query);
    scores_.load(statistics_, head_.statistics.from(0, first_query), 2);
    scores_.load(output_, head_.output.from(first_query, 0).transposed(), head_.value_width);
    scores_.load(d_output_, gradients_.output.from(first_query, 0).transposed(), head_.value_width);
    for (int64_t i = 0; i < scores_.width; i += V::kLanes) {
      V mean = V::splat(0);
      for (int64_t row = 0; row < head_.value_width; ++row)
        mean = multiply_add(output_.get(row, i), d_output_.get(row, i), mean);
      statistics_.set(2, i, mean);
    }
    for (int64_t key = 0; key < scores_.keys; key += kKeyBlock)
      add_block(key, std::min(kKeyBlock, scores_.keys - key));
    scores_.store(gradients_.query, d_query_, head_.key_width);
  }

 private:
  void add_block(int64_t key, int64_t keys) const {
    scores_.compute(key, keys);
    serial_gemm<T>({keys, scores_.width, head_.value_width, head_.value.from(key, 0), d_output_.matrix(),
                    d_scores_.matrix()});
    for (int64_t i = 0; i < scores_.width; i += V::kLanes) differentiate_softmax(i, keys);
    const Matrix<T> d_value = gradients_.value.from(key, 0);
    serial_gemm<T>({keys, head_.value_width, scores_.count, scores_.block.matrix(),
                    gradients_.output.from(scores_.first, 0), d_value, d_value});
    const Matrix<T> d_key = gradients_.key.from(key, 0);
    serial_gemm<T>({keys, head_.key_width, scores_.count, d_scores_.matrix(),
                    head_.query.from(scores_.first, 0), d_key, d_key});
    serial_gemm<T>({head_.key_width, scores_.width, keys, head_.key.from(key, 0).transposed(),
                    d_scores_.matrix(), d_query_.matrix(), key > 0 ? d_query_.matrix() : Matrix<T>()});
  }

  // Turns the scores into probabilities, and the gradients of those into gradients of the unscaled scores.
  void differentiate_softmax(int64_t column, int64_t keys) const {
    const V shift = statistics_.get(0, column);
    const V factor = statistics_.get(1, column);
    const V mean = statistics_.get(2, column);
    const V scale = V::splat(head_.scale);
    for (int64_t row = 0; row < keys; ++row) {
      const V probability = exp(scores_.block.get(row, column) - shift) * factor;
      scores_.block.set(row, column, probability);
      d_scores_.set(row, column, (d_scores_.get(row, column) - mean) * scale * probability);
    }
  }

  const AttentionHead<T>& head_;
  const AttentionGradients<T>& gradients_;
  Scores<T> scores_;
  Columns<T> output_;
  Columns<T> d_output_;
  Columns<T> d_query_;
  Columns<T> d_scores_{kKeyBlock, head_};
  // The two of the forward pass, then the mean of the probabilities' gradients, weighted by the
  // probabilities.
  Columns<T> statistics_{3, head_};
};

// The parts take turns, since causal blocks grow longer.
template <class T>
void attend_part(const AttentionHead<T>& head, int part, int parts) {
  Forward<T> forward(head);
  const int64_t block = query_block(head.queries);
  for (int64_t first = part * block; first < head.queries; first += parts * block) forward.run(first);
}

template <class T>
void attend_part_backward(const AttentionHead<T>& head, const AttentionGradients<T>& gradients, int part,
                          int parts) {
  Backward<T> backward(head, gradients);
  const int64_t block = query_block(head.queries);
  for (int64_t first = part * block; first < head.queries; first += parts * block) backward.run(first);
}

template <class T>
void copy_matrix(const Matrix<T>& target, const Matrix<const T>& source, int64_t rows, int64_t columns) {
  pack<T>(target, source, rows, columns);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// A head whose keys and values are dense. As slices of one projection, their rows would crowd a few cache
// sets.
template <class T>
class DenseHead {
 public:
  explicit DenseHead(const AttentionHead<T>& strided) : head(strided) {
    if (head.queries <= query_block(head.queries)) return;
    make_dense(head.key, head.key_width, keys_);
    make_dense(head.value, head.value_width, values_);
  }

  AttentionHead<T> head;

 private:
  void make_dense(Matrix<const T>& matrix, int64_t width, std::optional<core::Scratch<T>>& memory) const {
    if (matrix.row_stride == width && matrix.column_stride == 1) return;
    const Matrix<T> dense{memory.emplace(head.keys * width).data(), width};
    EAGRE_SIMD_BEST(copy_matrix<T>)(dense, matrix, head.keys, width);
    matrix = dense;
  }

  std::optional<core::Scratch<T>> keys_;
  std::optional<core::Scratch<T>> values_;
};

}  // namespace

template <class T>
void attend(const AttentionHead<T>& head, int parts) {
  const DenseHead<T> dense(head);
  core::parallel_tasks(parts, [&](int part) { EAGRE_SIMD_BEST(attend_part<T>)(dense.head, part, parts); });
}

template <class T>
void attend_backward(const AttentionHead<T>& head, const AttentionGradients<T>& gradients, int parts) {
  const DenseHead<T> dense(head);
  const int64_t size = head.keys * (head.key_width + head.value_width);
  const core::Scratch<T> sums(parts * size);
  const auto gradients_of = [&](int part) {
    T* const keys = sums.data() + part * size;
    return AttentionGradients<T>{gradients.output,
                                 gradients.query,
                                 {keys, head.key_width},
                                 {keys + head.keys * head.key_width, head.value_width}};
  };
  core::parallel_tasks(parts, [&](int part) {
    std::fill_n(sums.data() + part * size, size, T{0});
    EAGRE_SIMD_BEST(attend_part_backward<T>)(dense.head, gradients_of(part), part, parts);
  });
  for (int part = 1; part < parts; ++part) {
    for (int64_t i = 0; i < size; ++i) sums[i] += sums[part * size + i];
  }
  EAGRE_SIMD_BEST(copy_matrix<T>)(gradients.key, gradients_of(0).key, head.keys, head.key_width);
  EAGRE_SIMD_BEST(copy_matrix<T>)(gradients.value, gradients_of(0).value, head.keys, head.value_width);
}

template void attend(const AttentionHead<float>&, int);
template void attend(const AttentionHead<double>&, int);
template void attend_backward(const AttentionHead<float>&, const AttentionGradients<float>&, int);
template void attend_backward(const AttentionHead<double>&, const AttentionGradients<double>&, int);

}  // namespace eagre::kernels
#endif
