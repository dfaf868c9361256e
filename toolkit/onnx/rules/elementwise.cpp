// The inputs of an elementwise op have one dtype, and broadcast as in ONNX.
#include <array>
#include <cmath>
#include <numbers>

#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

using namespace std::numbers;
using In = const Wires&;
using Formula = Wire (*)(In x);

constexpr double kInfinity = HUGE_VAL;

Wire exp(Wire x) { return node("Exp", x); }
Wire log(Wire x) { return node("Log", x); }
Wire abs(Wire x) { return node("Abs", x); }
Wire sqrt(Wire x) { return node("Sqrt", x); }
Wire tanh(Wire x) { return node("Tanh", x); }
Wire softplus(Wire x) { return node("Softplus", x); }
Wire negation(Wire x) { return node("Not", x); }
Wire both(Wire a, Wire b) { return node("And", {a, b}); }
Wire normal_cdf(Wire x) { return (node("Erf", x / sqrt2) + 1) * 0.5; }
Wire trunc(Wire x) { return where(x < 0, node("Ceil", x), node("Floor", x)); }
Wire hardsigmoid(Wire x) { return node("HardSigmoid", x, {{"alpha", 1.0F / 6}, {"beta", 0.5F}}); }
Wire relu(Wire x) { return is_floating_point(x.dtype) ? node("Relu", x) : where(x > 0, x, 0); }

Wire gelu_tanh(Wire x) {
  constexpr double kCubic = 0.044715;
  return x * ((tanh((x + x * x * x * kCubic) * (sqrt2 * inv_sqrtpi)) + 1) * 0.5);
}

Wire atan2(Wire y, Wire x) {
  const Wire angle = where(equal(y, 0), 0, node("Atan", y / x));
  return where(x < 0, where(y < 0, angle - pi, angle + pi), angle);
}

Wire fmod(Wire a, Wire b) {
  return is_floating_point(a.dtype) ? node("Mod", {a, b}, {{"fmod", 1}}) : a - a / b * b;
}

Wire remainder(Wire a, Wire b) {
  if (!is_floating_point(a.dtype)) return node("Mod", {a, b});
  const Wire rest = fmod(a, b);
  return where(rest * node("Sign", b) < 0, rest + b, rest);
}

Wire div_floor(Wire a, Wire b) {
  const Wire quotient = (a - remainder(a, b)) / b;
  return is_floating_point(a.dtype) ? node("Round", quotient) : quotient;
}

constexpr auto kNamesakes = std::to_array<std::pair<std::string_view, const char*>>({
    {"add", "Add"},
    {"sub", "Sub"},
    {"mul", "Mul"},
    {"div", "Div"},
    {"neg", "Neg"},
    {"abs", "Abs"},
    {"sign", "Sign"},
    {"floor", "Floor"},
    {"ceil", "Ceil"},
    {"round", "Round"},
    {"sqrt", "Sqrt"},
    {"pow", "Pow"},
    {"pow_half", "Sqrt"},
    {"exp", "Exp"},
    {"log", "Log"},
    {"sin", "Sin"},
    {"cos", "Cos"},
    {"tan", "Tan"},
    {"asin", "Asin"},
    {"acos", "Acos"},
    {"atan", "Atan"},
    {"sinh", "Sinh"},
    {"cosh", "Cosh"},
    {"tanh", "Tanh"},
    {"asinh", "Asinh"},
    {"acosh", "Acosh"},
    {"atanh", "Atanh"},
    {"sigmoid", "Sigmoid"},
    {"erf", "Erf"},
    {"maximum", "Max"},
    {"minimum", "Min"},
    {"reciprocal", "Reciprocal"},
    {"pow_minus_one", "Reciprocal"},
});

constexpr auto kFormulas = std::to_array<std::pair<std::string_view, Formula>>({
    {"add_scaled", [](In x) { return x[0] + x[2] * x[1]; }},
    {"addcmul", [](In x) { return x[0] + x[3] * x[1] * x[2]; }},
    {"addcdiv", [](In x) { return x[0] + x[3] * x[1] / x[2]; }},
    {"gated_sum", [](In x) { return x[0] * x[1] + x[2] * x[3]; }},
    {"lerp", [](In x) { return x[0] + x[2] * (x[1] - x[0]); }},
    {"fmod", [](In x) { return fmod(x[0], x[1]); }},
    {"remainder", [](In x) { return remainder(x[0], x[1]); }},
    {"div_floor", [](In x) { return div_floor(x[0], x[1]); }},
    {"div_trunc", [](In x) { return is_floating_point(x[0].dtype) ? trunc(x[0] / x[1]) : x[0] / x[1]; }},
    {"trunc", [](In x) { return trunc(x[0]); }},
    {"frac", [](In x) { return x[0] - trunc(x[0]); }},
    {"clamp_between", [](In x) { return node("Min", {node("Max", {x[0], x[1]}), x[2]}); }},

    {"square", [](In x) { return x[0] * x[0]; }},
    {"cube", [](In x) { return x[0] * x[0] * x[0]; }},
    {"pow_four", [](In x) { return x[0] * x[0] * x[0] * x[0]; }},
    {"pow_minus_two", [](In x) { return 1 / (x[0] * x[0]); }},
    {"pow_minus_half", [](In x) { return 1 / sqrt(x[0]); }},
    {"rsqrt", [](In x) { return 1 / sqrt(x[0]); }},
    {"hypot", [](In x) { return sqrt(x[0] * x[0] + x[1] * x[1]); }},
    {"atan2", [](In x) { return atan2(x[0], x[1]); }},

    {"exp2", [](In x) { return exp(x[0] * ln2); }},
    {"expm1", [](In x) { return exp(x[0]) - 1; }},
    {"log2", [](In x) { return log(x[0]) / ln2; }},
    {"log10", [](In x) { return log(x[0]) / ln10; }},
    {"log1p", [](In x) { return log(x[0] + 1); }},
    {"logit", [](In x) { return log(x[0] / (1 - x[0])); }},
    {"xlogy", [](In x) { return where(equal(x[0], 0), 0, x[0] * log(x[1])); }},
    {"logaddexp",
     [](In x) { return node("Max", x) + softplus(where(equal(x[0], x[1]), 0, -abs(x[0] - x[1]))); }},
    {"erfc", [](In x) { return 1 - node("Erf", x); }},
    {"ndtr", [](In x) { return normal_cdf(x[0]); }},

    {"relu", [](In x) { return relu(x[0]); }},
    {"elu", [](In x) { return where(x[0] > 0, x[0], x[1] * (exp(x[0] * x[2]) - 1)); }},
    {"gelu", [](In x) { return x[0] * normal_cdf(x[0]); }},
    {"gelu_tanh", [](In x) { return gelu_tanh(x[0]); }},
    {"silu", [](In x) { return x[0] * node("Sigmoid", x); }},
    {"mish", [](In x) { return x[0] * tanh(softplus(x[0])); }},
    {"softplus", [](In x) { return where(x[0] * x[1] > x[2], x[0], softplus(x[0] * x[1]) / x[1]); }},
    {"log_sigmoid", [](In x) { return -softplus(-x[0]); }},
    {"hardsigmoid", [](In x) { return hardsigmoid(x[0]); }},
    {"hardswish", [](In x) { return x[0] * hardsigmoid(x[0]); }},

    {"eq", [](In x) { return equal(x[0], x[1]); }},
    {"ne", [](In x) { return negation(equal(x[0], x[1])); }},
    {"lt", [](In x) { return x[0] < x[1]; }},
    {"gt", [](In x) { return x[0] > x[1]; }},
    {"le", [](In x) { return node(kBool, "LessOrEqual", x); }},
    {"ge", [](In x) { return node(kBool, "GreaterOrEqual", x); }},
    {"isinf", [](In x) { return equal(abs(cast(x[0], promote_types(x[0].dtype, kFloat32))), kInfinity); }},
    {"isfinite",
     [](In x) {
       const Wire number = cast(x[0], promote_types(x[0].dtype, kFloat32));
       return both(number > -kInfinity, number < kInfinity);
     }},
});

Wires operands_of(const Call& call) {
  Wires operands;
  for (size_t i = 0; i < call.op.inputs.size(); ++i) operands.push_back(widened(call[i]));
  return operands;
}

// A cast to 16 bits rounds, although the wire is then widened again.
Wire convert(const Call& call) { return cast(call[0], call.result_dtype()); }

Wire logic(const Call& call, const char* op) {
  if (call.result_dtype() != kBool) call.refuse("opset 17 has it only for bool");
  return node(op, {call[0], call[1]});
}

// A bound that is NaN is none.
Wire clamp(const Call& call) {
  const auto bound = [&](size_t input, double none) {
    return std::isnan(call.number(input).value_or(0)) ? Term(none).beside(call[0]) : call[input];
  };
  return node("Clip", {call[0], bound(1, -kInfinity), bound(2, kInfinity)});
}

Wire leaky_relu(const Call& call) {
  const Wire x = call[0];
  if (const auto slope = call.number(1); slope && x.dtype == kFloat32)
    return node("LeakyRelu", x, {{"alpha", static_cast<float>(*slope)}});
  return where(x > 0, x, x * call[1]);
}

Wire gate(const Call& call) {
  const Wires x = operands_of(call);
  const Wire sum = x[0] + x[1];
  if (const auto is_tanh = call.number(2)) return node(*is_tanh > 0 ? "Tanh" : "Sigmoid", sum);
  return where(x[2] > 0, tanh(sum), node("Sigmoid", sum));
}

}  // namespace

Rules elementwise_rules() {
  Rules rules{
      {"cast", convert},
      {"lower", convert},
      {"where", [](const Call& call) { return where(call[0], widened(call[1]), widened(call[2])); }},
      {"bitwise_and", [](const Call& call) { return logic(call, "And"); }},
      {"bitwise_or", [](const Call& call) { return logic(call, "Or"); }},
      {"bitwise_xor", [](const Call& call) { return logic(call, "Xor"); }},
      {"clamp", clamp},
      {"leaky_relu", leaky_relu},
      {"gate", gate},
  };
  for (const auto& entry : kNamesakes)
    rules[entry.first] = [op = entry.second](const Call& call) { return node(op, operands_of(call)); };
  for (const auto& entry : kFormulas)
    rules[entry.first] = [formula = entry.second](const Call& call) { return formula(operands_of(call)); };
  return rules;
}

}  // namespace eagre::onnx
