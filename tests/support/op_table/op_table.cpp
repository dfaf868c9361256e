#include "support/op_table/cases/families.hpp"
#include "support/sanitized.hpp"

namespace op_table {

std::vector<Array> OpCase::arrays(const Extents& extents) const {
  std::vector<Array> drawn;
  drawn.reserve(operands.size());
  for (const Operand& operand : operands) drawn.push_back(operand.draw(extents, drawn.size()));
  return drawn;
}

std::vector<Tensor> OpCase::inputs(const Extents& extents, Dtype dtype, Layout layout) const {
  std::vector<Tensor> tensors;
  for (const Array& array : arrays(extents))
    tensors.push_back(operands[tensors.size()].to_tensor(array, dtype, layout));
  return tensors;
}

bool OpCase::differentiable() const {
  return quirk != Quirk::NoGradient && run(inputs()).is_floating_point();
}

bool OpCase::is_sampled(unsigned share) const {
  return !testing::kIsSanitized || std::hash<std::string>()(name) % share == 0;
}

const Cases& cases() {
  static const Cases kAll = [] {
    Cases all;
    for (const Cases& family :
         {arithmetic_cases(), math_cases(),     comparison_cases(), activation_cases(), reduction_cases(),
          ordering_cases(),   creation_cases(), view_cases(),       join_cases(),       indexing_cases(),
          product_cases(),    linalg_cases(),   window_cases(),     resample_cases(),   layer_cases(),
          loss_cases(),       margin_cases(),   likelihood_cases(), warp_cases(),       table_cases(),
          complex_cases(),    fourier_cases(),  statistics_cases(), solver_cases(),     in_place_cases()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return kAll;
}

}  // namespace op_table
