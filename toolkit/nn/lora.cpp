#include "eagre/nn/lora.hpp"

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {

LoraLinear::LoraLinear(Linear layer, LoraOptions options) : base_layer(std::move(layer)), options_(options) {
  constexpr std::string_view kName = "LoraLinear";
  at_least(1, kName, "rank", options.rank);
  dropout_probability(kName, options.dropout);
  if (!std::isfinite(options.alpha)) fail(kName, "expected a finite alpha, got ", options.alpha);
  const Tensor& weight = base_layer.weight;
  const Dtype dtype = weight.dtype() == kFloat64 ? kFloat64 : kFloat32;
  lora_a = Parameter(default_parameter({options.rank, weight.size(1)}, weight.size(1)).detach().to(dtype));
  lora_b = Parameter(zeros({weight.size(0), options.rank}, dtype));
  base_layer.requires_grad_(false);
}

Tensor LoraLinear::forward(const Tensor& input) const {
  const Tensor base = base_layer(input);
  const Tensor kept = options_.dropout > 0 ? dropout(input, options_.dropout, is_training()) : input;
  return base + linear(linear(kept, lora_a.to(input.dtype())) * scale(), lora_b.to(input.dtype()));
}

Linear LoraLinear::merged() const {
  const NoGradGuard no_grad;
  const Tensor& weight = base_layer.weight;
  Linear layer = base_layer.clone();
  layer.weight = (weight.to(lora_a.dtype()) + mm(lora_b, lora_a) * scale()).to(weight.dtype());
  return layer;
}

std::string LoraLinear::extra_repr() const {
  return core::text("rank=", options_.rank, ", alpha=", options_.alpha,
                    options_.dropout > 0 ? core::text(", dropout=", options_.dropout) : "");
}

}  // namespace eagre::nn
