#include "eagre/nn/dropout.hpp"

#include "eagre/ops/random.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {

Dropout::Dropout(double p) : p_(dropout_probability("Dropout", p)) {}
Tensor Dropout::forward(const Tensor& input) const { return dropout(input, p_, is_training()); }
std::string Dropout::extra_repr() const { return core::text("p=", p_); }

Dropout2d::Dropout2d(double p) : p_(dropout_probability("Dropout2d", p)) {}
Tensor Dropout2d::forward(const Tensor& input) const { return dropout2d(input, p_, is_training()); }
std::string Dropout2d::extra_repr() const { return core::text("p=", p_); }

}  // namespace eagre::nn
