// Functions with gradients of the user's own, and the modes of autograd.
#include "toolkit/torch/program.hpp"

namespace programs::functions {

using namespace torch::autograd;

struct Affine : Function<Affine> {
  static Tensor forward(AutogradContext* context, const Tensor& x, double scale, const Tensor& weight,
                        const Tensor& bias = {}) {
    context->save_for_backward({x, weight, bias});
    context->saved_data["scale"] = scale;
    context->saved_data["sizes"] = x.sizes();
    const Tensor product = x.mm(weight) * scale;
    return bias.defined() ? product + bias : product;
  }
  static variable_list backward(AutogradContext* context, variable_list gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor dy = gradients[0] * context->saved_data["scale"].toDouble();
    const Tensor dx = context->needs_input_grad(0)
                          ? dy.mm(saved[1].t()).view(context->saved_data["sizes"].toIntVector())
                          : Tensor();
    return {dx, Tensor(), saved[0].t().mm(dy), saved[2].defined() ? gradients[0] : Tensor()};
  }
};

struct Exponential : Function<Exponential> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    Tensor y = x.exp();
    context->save_for_backward({y});
    return y;
  }
  static variable_list backward(AutogradContext* context, variable_list gradients) {
    return {gradients[0] * context->get_saved_variables()[0]};
  }
};

struct Reverse : Function<Reverse> {
  static Tensor forward(AutogradContext* /*context*/, const Tensor& x) { return x.clone(); }
  static variable_list backward(AutogradContext* /*context*/, variable_list gradients) {
    return {-gradients[0]};
  }
};

struct Spikes : Function<Spikes> {
  static variable_list forward(AutogradContext* context, const Tensor& x) {
    const Tensor margin = x.abs();
    context->save_for_backward({1 / (1 + margin)});
    context->mark_non_differentiable({margin});
    return {(x > 0).to(torch::kFloat), margin};
  }
  static variable_list backward(AutogradContext* context, variable_list gradients) {
    return {gradients[0] * context->get_saved_variables()[0]};
  }
};

struct Triple : Function<Triple> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    context->mark_dirty({x});
    return x.mul_(3);
  }
  static variable_list backward(AutogradContext* /*context*/, variable_list gradients) {
    return {gradients[0] * 3};
  }
};

void main(Run& run) {
  const Variable x = wave({2, 3}).requires_grad_(), weight = wave({3, 2}, 1).requires_grad_(),
                 bias = wave({2}).requires_grad_();
  run.differentiate("with a bias", Affine::apply(x, 0.5, weight, bias), {x, weight, bias});
  run.differentiate("without", Affine::apply(x.detach(), 2.0, weight), {weight});
  const Tensor slope =
      grad({Exponential::apply(Affine::apply(x, 0.5, weight)).sum()}, {x}, {}, true, true)[0];
  run.differentiate("a second derivative", slope, {x, weight});
  run.differentiate("changed afterwards", Reverse::apply(x).mul_(2), {x});
  const variable_list spikes = Spikes::apply(x);
  run.say(spikes[0].requires_grad(), spikes[1].requires_grad());
  run.differentiate("several results", spikes[0], {x});
  const Tensor dirty = x * 2;
  run.say(Triple::apply(dirty).is_same(dirty));
  run.differentiate("in place", dirty, {x});
  run.refusal("an overwritten result", [&] { Exponential::apply(x).mul_(2).sum().backward(); });

  run.say(x.grad_fn() == nullptr, (x * x).grad_fn()->name(), (x + x).grad_fn()->name(),
          x.tanh().grad_fn()->name());
  run.say(Reverse::apply(x).grad_fn()->name().find("Reverse") != std::string::npos);
  torch::GradMode::set_enabled(false);
  run.say(torch::GradMode::is_enabled(), Reverse::apply(x).requires_grad());
  torch::GradMode::set_enabled(true);
  const c10::InferenceMode inference;
  run.say((x * 2).requires_grad());
}

const Register registered{"functions", main};

}  // namespace programs::functions
