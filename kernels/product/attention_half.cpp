// Attention on 16-bit floats, by the float32 kernel.
#include "core/memory/allocator.hpp"
#include "kernels/product/attention.hpp"
#include "kernels/product/gemm_half.hpp"

namespace eagre::kernels {
namespace {

class WideMatrix {
 public:
  WideMatrix(int64_t rows, int64_t columns) : rows_(rows), columns_(columns), memory_(rows * columns) {}

  Matrix<float> matrix() const { return {memory_.data(), columns_}; }
  template <class T>
  void load(Matrix<const T> source) const {
    widen_matrix(matrix(), source, rows_, columns_);
  }
  template <class T>
  void store(Matrix<T> target) const {
    round_matrix<T>(target, matrix(), rows_, columns_);
  }

 private:
  int64_t rows_, columns_;
  core::Scratch<float> memory_;
};

// Room for the four matrices of a head, or for their gradients.
struct WideMatrices {
  template <class T>
  explicit WideMatrices(const AttentionHead<T>& head)
      : query(head.queries, head.key_width),
        key(head.keys, head.key_width),
        value(head.keys, head.value_width),
        output(head.queries, head.value_width) {}

  template <class T>
  AttentionHead<float> load(const AttentionHead<T>& head) const {
    query.load(head.query);
    key.load(head.key);
    value.load(head.value);
    return {head.queries,   head.keys,    head.key_width, head.value_width, head.scale,      head.is_causal,
            query.matrix(), key.matrix(), value.matrix(), head.mask,        output.matrix(), head.statistics};
  }

  WideMatrix query, key, value, output;
};

}  // namespace

template <core::Half T>
void attend_widened(const AttentionHead<T>& head, int parts) {
  const WideMatrices wide(head);
  attend(wide.load(head), parts);
  wide.output.store(head.output);
}

template <core::Half T>
void attend_widened_backward(const AttentionHead<T>& head, const AttentionGradients<T>& gradients,
                             int parts) {
  const WideMatrices wide(head), slopes(head);
  wide.output.load<T>(head.output);
  slopes.output.load(gradients.output);
  attend_backward<float>(
      wide.load(head),
      {slopes.output.matrix(), slopes.query.matrix(), slopes.key.matrix(), slopes.value.matrix()}, parts);
  slopes.query.store(gradients.query);
  slopes.key.store(gradients.key);
  slopes.value.store(gradients.value);
}

using core::BFloat16, core::Float16;
template void attend_widened(const AttentionHead<BFloat16>&, int);
template void attend_widened(const AttentionHead<Float16>&, int);
template void attend_widened_backward(const AttentionHead<BFloat16>&, const AttentionGradients<BFloat16>&,
                                      int);
template void attend_widened_backward(const AttentionHead<Float16>&, const AttentionGradients<Float16>&, int);

}  // namespace eagre::kernels
