#include <numbers>

#include "support/op_table/cases/families.hpp"

namespace op_table {
namespace {

double limited(double x, double low, double high) { return std::fmin(std::fmax(x, low), high); }

// Newton's method, which has converged well before the last step.
double inverse_erf(double y) {
  double x = 0;
  for (int step = 0; step < 8; ++step)
    x -= (std::erf(x) - y) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
  return x;
}

// A central difference of the fourth order.
double lgamma_slope(double x) {
  constexpr double kStep = 3e-4;
  const auto rise = [x](double step) { return std::lgamma(x + step) - std::lgamma(x - step); };
  return (8 * rise(kStep) - rise(2 * kStep)) / (12 * kStep);
}

}  // namespace

Cases math_cases() {
  return {
      {"sqrt", {positive()}, [](In x) { return sqrt(x); }, [](double x) { return std::sqrt(x); }},
      {"log", {positive()}, [](In x) { return log(x); }, [](double x) { return std::log(x); }},
      {"log2", {positive()}, [](In x) { return log2(x); }, [](double x) { return std::log2(x); }},
      {"log10", {positive()}, [](In x) { return log10(x); }, [](double x) { return std::log10(x); }},
      {"log1p", {positive()}, [](In x) { return log1p(x); }, [](double x) { return std::log1p(x); }},
      {"lgamma", {positive()}, [](In x) { return lgamma(x); }, [](double x) { return std::lgamma(x); }},
      {"exp", {real()}, [](In x) { return exp(x); }, [](double x) { return std::exp(x); }},
      {"exp2", {real()}, [](In x) { return exp2(x); }, [](double x) { return std::exp2(x); }},
      {"expm1", {real()}, [](In x) { return expm1(x); }, [](double x) { return std::expm1(x); }},
      {"sin", {real()}, [](In x) { return sin(x); }, [](double x) { return std::sin(x); }},
      {"cos", {real()}, [](In x) { return cos(x); }, [](double x) { return std::cos(x); }},
      {"atan", {real()}, [](In x) { return atan(x); }, [](double x) { return std::atan(x); }},
      {"sinh", {real()}, [](In x) { return sinh(x); }, [](double x) { return std::sinh(x); }},
      {"cosh", {real()}, [](In x) { return cosh(x); }, [](double x) { return std::cosh(x); }},
      {"tanh", {real()}, [](In x) { return tanh(x); }, [](double x) { return std::tanh(x); }},
      {"asinh", {real()}, [](In x) { return asinh(x); }, [](double x) { return std::asinh(x); }},
      {"erf", {real()}, [](In x) { return erf(x); }, [](double x) { return std::erf(x); }},
      {"erfc", {real()}, [](In x) { return erfc(x); }, [](double x) { return std::erfc(x); }},
      {"floor", {real()}, [](In x) { return floor(x); }, [](double x) { return std::floor(x); }},
      {"ceil", {real()}, [](In x) { return ceil(x); }, [](double x) { return std::ceil(x); }},
      {"trunc", {real()}, [](In x) { return trunc(x); }, [](double x) { return std::trunc(x); }},
      {"tan", {between(-0.9, 0.9)}, [](In x) { return tan(x); }, [](double x) { return std::tan(x); }},
      {"asin", {between(-0.9, 0.9)}, [](In x) { return asin(x); }, [](double x) { return std::asin(x); }},
      {"acos", {between(-0.9, 0.9)}, [](In x) { return acos(x); }, [](double x) { return std::acos(x); }},
      {"atanh", {between(-0.9, 0.9)}, [](In x) { return atanh(x); }, [](double x) { return std::atanh(x); }},
      {"acosh", {between(1.2, 4)}, [](In x) { return acosh(x); }, [](double x) { return std::acosh(x); }},
      {"rsqrt", {positive()}, [](In x) { return rsqrt(x); }, [](double x) { return 1 / std::sqrt(x); }},
      {"erfinv",
       {between(-0.9, 0.9)},
       [](In x) { return erfinv(x); },
       [](double x) { return inverse_erf(x); }},
      {"digamma", {positive()}, [](In x) { return digamma(x); }, [](double x) { return lgamma_slope(x); }},
      {"round", {real()}, [](In x) { return round(x); }, [](double x) { return std::nearbyint(x); }},
      {"frac", {real()}, [](In x) { return frac(x); }, [](double x) { return x - std::trunc(x); }},
      {"logit",
       {probability()},
       [](In x) { return logit(x); },
       [](double x) { return std::log(x / (1 - x)); }},
      {"sinc",
       {real()},
       [](In x) { return (x.sinc() + x.clone().sinc_()) / 2; },
       [](double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }},
      {"atan2",
       {positive(), real()},
       [](In x, In y) { return atan2(x, y); },
       [](double x, double y) { return std::atan2(x, y); }},
      {"hypot",
       {real(), positive()},
       [](In x, In y) { return hypot(x, y); },
       [](double x, double y) { return std::hypot(x, y); }},
      {"logaddexp",
       {real(), real()},
       [](In x, In y) { return logaddexp(x, y); },
       [](double x, double y) { return std::log(std::exp(x) + std::exp(y)); }},
      {"xlogy",
       {real(), positive()},
       [](In x, In y) { return xlogy(x, y); },
       [](double x, double y) { return x * std::log(y); }},
      {"nan_to_num",
       {real(), mask()},
       [](In x, In m) { return nan_to_num(x.masked_fill(m, NAN), 7); },
       [](double x, double m) { return m != 0 ? 7 : x; }},
  };
}

Cases activation_cases() {
  return {
      {"relu", {real()}, [](In x) { return relu(x); }, [](double x) { return std::fmax(x, 0); }},
      {"relu6", {between(-2, 8)}, [](In x) { return relu6(x); }, [](double x) { return limited(x, 0, 6); }},
      {"leaky_relu",
       {real()},
       [](In x) { return leaky_relu(x, 0.2); },
       [](double x) { return x > 0 ? x : 0.2 * x; }},
      {"prelu",
       {real(), real({kM})},
       [](In x, In w) { return prelu(x, w); },
       [](double x, double w) { return x > 0 ? x : w * x; }},
      {"elu",
       {real()},
       [](In x) { return elu(x, 1.5); },
       [](double x) { return x > 0 ? x : 1.5 * std::expm1(x); }},
      {"celu",
       {real()},
       [](In x) { return celu(x, 1.5); },
       [](double x) { return x > 0 ? x : 1.5 * std::expm1(x / 1.5); }},
      {"selu",
       {real()},
       [](In x) { return selu(x); },
       [](double x) { return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * std::expm1(x)); }},
      {"gelu",
       {real()},
       [](In x) { return gelu(x); },
       [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }},
      {"gelu tanh",
       {real()},
       [](In x) { return gelu(x, "tanh"); },
       [](double x) {
         return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
       }},
      {"silu", {real()}, [](In x) { return silu(x); }, [](double x) { return x * logistic(x); }},
      {"mish",
       {real()},
       [](In x) { return mish(x); },
       [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }},
      {"softplus",
       {real()},
       [](In x) { return softplus(x, 2, 4); },
       [](double x) { return x > 2 ? x : std::log1p(std::exp(2 * x)) / 2; }},
      {"sigmoid", {real()}, [](In x) { return sigmoid(x); }, [](double x) { return logistic(x); }},
      {"log_sigmoid",
       {real()},
       [](In x) { return log_sigmoid(x); },
       [](double x) { return std::log(logistic(x)); }},
      {"hardtanh",
       {real()},
       [](In x) { return hardtanh(x, -0.5, 1); },
       [](double x) { return limited(x, -0.5, 1); }},
      {"hardsigmoid",
       {between(-4, 5)},
       [](In x) { return hardsigmoid(x); },
       [](double x) { return limited(x / 6 + 0.5, 0, 1); }},
      {"hardswish",
       {between(-4, 5)},
       [](In x) { return hardswish(x); },
       [](double x) { return x * limited(x / 6 + 0.5, 0, 1); }},
      {"glu",
       {real({kN, 2, kM})},
       [](In x) { return glu(x, 1); },
       [](Ref x) {
         return generate({x.size(0), 1, x.size(2)},
                         [&](Int i, Int /*half*/, Int j) { return x(i, 0, j) * logistic(x(i, 1, j)); });
       }},
      {"softmax",
       {real()},
       [](In x) { return softmax(x, 1); },
       [](Ref x) { return along(x, 1, probabilities); }},
      {"softmax of columns",
       {real()},
       [](In x) { return softmax(x, 0); },
       [](Ref x) { return along(x, 0, probabilities); }},
      {"log_softmax",
       {real()},
       [](In x) { return log_softmax(x, -1); },
       [](Ref x) { return along(x, 1, log_probabilities); }},
      {"log_softmax of columns",
       {real()},
       [](In x) { return log_softmax(x, 0); },
       [](Ref x) { return along(x, 0, log_probabilities); }},
  };
}

}  // namespace op_table
