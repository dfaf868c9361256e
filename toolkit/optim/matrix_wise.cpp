#include "eagre/optim/matrix_wise.hpp"

#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/autocast.hpp"
#include "eagre/ops.hpp"

namespace eagre::optim {
namespace {

constexpr std::array<std::string_view, 3> kAdjustments = {"original", "match_rms_adamw",
                                                          "spectral_unclamped"};

void require_real(std::string_view optimizer, const Tensor& parameter) {
  if (!parameter.is_floating_point())
    fail(optimizer, "expected real floating-point parameters, got ", parameter.dtype());
}

double machine_epsilon(Dtype dtype) {
  if (dtype < kFloat32) return dtype == kFloat16 ? 0x1p-10 : 0x1p-7;
  return dtype == kFloat32 ? 0x1p-23 : 0x1p-52;
}

void require_matrix(const Tensor& parameter) {
  require_real("Muon", parameter);
  if (parameter.dim() != 2)
    fail("Muon", "expected only matrices, got a parameter of shape ", parameter.sizes(),
         "; give that to another optimiser, such as AdamW");
}

// Newton and Schulz's iteration applies an odd polynomial to the singular values, which start below one.
Tensor orthogonalised(const Tensor& matrix, const MuonOptions& options) {
  // The products are of the size of the shorter side.
  if (matrix.size(0) > matrix.size(1)) return orthogonalised(matrix.t(), options).t();
  const AutocastGuard as_given(kFloat32);
  const auto [linear, cubic, quintic] = options.ns_coefficients;
  Tensor result = matrix / matrix.norm().clamp_min(options.eps);
  for (int64_t step = 0; step < options.ns_steps; ++step) {
    const Tensor gram = mm(result, result.t());
    result = addmm(result, addmm(gram, gram, gram, cubic, quintic), result, linear);
  }
  return result;
}

double adjustment(std::string_view kind, const Tensor& matrix) {
  const auto rows = static_cast<double>(matrix.size(0)), columns = static_cast<double>(matrix.size(1));
  if (kind == "match_rms_adamw") return 0.2 * std::sqrt(std::max(rows, columns));
  return std::sqrt(kind == "original" ? std::max(rows / columns, 1.0) : rows / columns);
}

// Adafactor's buffers are small, and in float64 they hold the square of any float32.
template <int64_t Dim>
Tensor means_along(const Tensor& parameter) {
  if (parameter.dim() < 2) return {};
  std::vector<int64_t> sizes = parameter.sizes().vec();
  sizes.end()[Dim] = 1;
  return zeros(sizes, kFloat64);
}

Tensor means_of_each(const Tensor& parameter) {
  return parameter.dim() < 2 ? zeros(parameter.sizes(), kFloat64) : Tensor();
}

double root_mean_square(const Tensor& values) {
  return values.norm().item<double>() / std::sqrt(static_cast<double>(values.numel()));
}

// Gives the squares of `gradient` this `share` of the means, and returns the root of their estimate.
Tensor updated_roots(const Tensor& gradient, TensorList means, double share, double least) {
  const Dtype dtype = gradient.dtype();
  if (gradient.dim() < 2) return means[2].lerp_(gradient.to(kFloat64).square(), share).sqrt().to(dtype);
  const auto mean_squares = [&](int64_t dim) {
    return gradient.norm(2, dim, /*keepdim=*/true).to(kFloat64).square() / gradient.size(dim);
  };
  const Tensor &rows = means[0].lerp_(mean_squares(-1), share),
               &columns = means[1].lerp_(mean_squares(-2), share);
  return (rows / rows.mean(-2, /*keepdim=*/true).clamp_min(least)).sqrt().to(dtype) *
         columns.sqrt().to(dtype);
}

}  // namespace

std::vector<Setting> MuonOptions::settings() {
  return {{"lr", lr},
          {"weight_decay", weight_decay},
          {"momentum", momentum, 1},
          {"nesterov", nesterov},
          {"ns_coefficient1", ns_coefficients[0], HUGE_VAL, -HUGE_VAL},
          {"ns_coefficient2", ns_coefficients[1], HUGE_VAL, -HUGE_VAL},
          {"ns_coefficient3", ns_coefficients[2], HUGE_VAL, -HUGE_VAL},
          {"eps", eps},
          {"ns_steps", ns_steps},
          {"adjust_lr_fn", adjust_lr_fn, kAdjustments}};
}

Muon::Muon(const std::vector<Tensor>& parameters, MuonOptions options)
    : Muon(std::vector{ParamGroup<MuonOptions>{parameters, std::move(options)}}) {}

Muon::Muon(const std::vector<ParamGroup<MuonOptions>>& groups)
    : BasicOptimizer("Muon", groups, {{"momentum_buffer"}}) {
  for (const auto& group : groups) std::ranges::for_each(group.params, require_matrix);
}

void Muon::update(const MuonOptions& options, ArrayRef<Update> updates) {
  // Groups may have been added, and options changed, since the constructor's checks.
  for (const Update& update : updates) require_matrix(update.parameter);
  if (std::ranges::count(kAdjustments, options.adjust_lr_fn) == 0)
    fail(name(), "there is no adjust_lr_fn \"", options.adjust_lr_fn, "\"");
  for (const auto& [parameter, gradient, state] : updates) {
    Tensor& mean = state.buffers[0];
    mean = mean.defined() ? mean.to(parameter.dtype()) : zeros_like(parameter);
    mean.lerp_(gradient, 1 - options.momentum);
    const Tensor direction =
        orthogonalised(options.nesterov ? gradient.lerp(mean, options.momentum) : mean, options);
    parameter.mul_(1 - options.lr * options.weight_decay);
    parameter.sub_(direction, options.lr * adjustment(options.adjust_lr_fn, parameter));
  }
}

std::vector<Setting> AdafactorOptions::settings() {
  return {{"lr", lr},
          {"beta2_decay", beta2_decay, 0, -HUGE_VAL},
          {"eps1", eps[0]},
          {"eps2", eps[1]},
          {"d", d, HUGE_VAL, 1},
          {"weight_decay", weight_decay},
          {"maximize", maximize}};
}

Adafactor::Adafactor(const std::vector<Tensor>& parameters, AdafactorOptions options)
    : Adafactor(std::vector{ParamGroup<AdafactorOptions>{parameters, options}}) {}

Adafactor::Adafactor(const std::vector<ParamGroup<AdafactorOptions>>& groups)
    : BasicOptimizer("Adafactor", groups,
                     {{.name = "row_var", .make = means_along<-1>},
                      {.name = "col_var", .make = means_along<-2>},
                      {.name = "variance", .make = means_of_each}}) {}

void Adafactor::update(const AdafactorOptions& options, ArrayRef<Update> updates) {
  for (const Update& update : updates) require_real(name(), update.parameter);
  for (const auto& [parameter, gradient, state] : updates) {
    if (parameter.numel() == 0) continue;
    const auto step = static_cast<double>(state.step);
    const double least = options.eps[0] > 0 ? options.eps[0] : machine_epsilon(parameter.dtype());
    const Tensor scaled =
        gradient /
        updated_roots(gradient, state.buffers, std::pow(step, options.beta2_decay), least).clamp_min_(least);
    const double size =
        std::max(root_mean_square(parameter), options.eps[1]) * std::min(options.lr, 1 / std::sqrt(step));
    const double rate = size / std::max(root_mean_square(scaled) / options.d, 1.0);
    if (options.weight_decay != 0) parameter.mul_(1 - options.lr * options.weight_decay);
    parameter.add_(scaled, options.maximize ? rate : -rate);
  }
}

}  // namespace eagre::optim
