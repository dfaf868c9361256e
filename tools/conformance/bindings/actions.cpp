#include "conformance/bindings/bindings.hpp"
#include "eagre/autograd.hpp"

namespace conformance {
namespace {

Results grad(TensorList outputs, TensorList inputs, TensorList grad_outputs, bool retain_graph,
             bool create_graph, bool allow_unused) {
  return eagre::autograd::grad(outputs, inputs, grad_outputs, retain_graph, create_graph, allow_unused);
}

void backward(TensorList tensors, TensorList grad_tensors, bool retain_graph, bool create_graph) {
  eagre::autograd::backward(tensors, grad_tensors, retain_graph, create_graph);
}

Tensor get_grad(In self) { return self.grad().defined() ? self.grad().detach().clone() : Tensor(); }

void zero_grad(TensorList tensors, bool set_to_none) {
  for (In tensor : tensors) {
    if (set_to_none) {
      tensor.mutable_grad() = Tensor();
    } else if (tensor.grad().defined()) {
      tensor.mutable_grad() = tensor.grad().detach().zero_();
    }
  }
}

Tensor detach(In self, bool requires_grad) { return self.detach().requires_grad_(requires_grad); }

void drop(eagre::ArrayRef<Handle> handles) {
  for (Tensor* handle : handles) *handle = Tensor();
}

}  // namespace

void bind_actions(OpTable& table) {
  table.bind<grad>("grad", "outputs inputs grad_outputs retain_graph create_graph allow_unused");
  table.bind<backward>("backward", "tensors grad_tensors retain_graph create_graph");
  table.bind<get_grad>("get_grad", "self");
  table.bind<zero_grad>("zero_grad", "tensors set_to_none");
  table.bind<&Tensor::retain_grad>("retain_grad", "self");
  table.bind<detach>("detach", "self requires_grad");
  table.bind<drop>("drop", "tensors");
}

}  // namespace conformance
