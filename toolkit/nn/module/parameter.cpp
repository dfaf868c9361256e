#include "core/failure.hpp"
#include "eagre/nn/member.hpp"
#include "toolkit/nn/module/residents.hpp"

namespace eagre::nn {

// A `TensorList` may borrow a vector of parameters.
static_assert(sizeof(Parameter) == sizeof(Tensor));

Parameter::Parameter() noexcept { move_in(*this); }
Parameter::Parameter(const Tensor& value, bool trainable) : Tensor(value.detach().requires_grad_(trainable)) {
  move_in(*this);
}
Parameter::Parameter(const Parameter& other) noexcept : Tensor(other) { move_in(*this); }
Parameter::Parameter(Parameter&& other) noexcept : Tensor(std::move(other)) { move_in(*this); }
Parameter::~Parameter() { move_out(*this); }

void Parameter::assign(const Tensor& value) {
  if (value.defined() && !value.is_leaf()) {
    fail("Parameter", "the value is computed from tensors that require gradients, which would get none ",
         "through a parameter; assign value.detach(), or compute the value in forward");
  }
  if (!value.defined() || value.requires_grad()) {
    Tensor::operator=(value);
  } else if (!defined()) {
    *this = Parameter(value.clone());
  } else {
    set_data(value.clone());
    if (grad().defined()) mutable_grad() = Tensor();
  }
}

}  // namespace eagre::nn
