// Low-rank adaptation (Hu et al., 2021).
#pragma once

#include "eagre/nn/linear.hpp"

namespace eagre::nn {

/// The options of `LoraLinear`, with PEFT's defaults.
struct LoraOptions {
  int64_t rank = 8;
  double alpha = 8;    ///< The change is multiplied by `alpha / rank`.
  double dropout = 0;  ///< Of the input of the change alone.
};

/// A frozen `Linear`, plus a trained change of low rank that starts at zero. The keys are those of PEFT's
/// files. The change is kept in float32 beside a 16-bit layer, and computed in the dtype of the input.
class LoraLinear final : public Module<LoraLinear> {
 public:
  /// Shares the tensors of `layer`, and freezes them.
  explicit LoraLinear(Linear layer, LoraOptions options = {});

  Tensor forward(const Tensor& input) const;
  /// A new layer with the change added to its weight, for serving.
  Linear merged() const;

  Members members() override {
    return {{"base_layer", base_layer}, {"lora_A.weight", lora_a}, {"lora_B.weight", lora_b}};
  }
  std::string extra_repr() const override;

  Linear base_layer;
  Parameter lora_a, lora_b;  ///< `[rank, in]` and `[out, rank]`.

 private:
  double scale() const { return options_.alpha / static_cast<double>(options_.rank); }

  LoraOptions options_;
};

}  // namespace eagre::nn
