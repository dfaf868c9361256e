#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

void bind_arithmetic(OpTable& table) {
  table.bind<Tensor(In, In, Scalar), eagre::add>("add", "self other alpha");
  table.bind<Tensor(In, Scalar, Scalar), eagre::add>("add", "self other alpha");
  table.bind<Tensor(In, In, Scalar), eagre::sub>("sub", "self other alpha");
  table.bind<Tensor(In, Scalar, Scalar), eagre::sub>("sub", "self other alpha");
  table.bind<Tensor(In, In, Scalar), eagre::rsub>("rsub", "self other alpha");
  table.bind<Tensor(In, Scalar, Scalar), eagre::rsub>("rsub", "self other alpha");
  table.bind<Tensor(In, In), eagre::mul>("mul", "self other");
  table.bind<Tensor(In, Scalar), eagre::mul>("mul", "self other");
  table.bind<Tensor(In, In), eagre::remainder>("remainder", "self other");
  table.bind<Tensor(In, Scalar), eagre::remainder>("remainder", "self other");
  table.bind<Tensor(In, In), eagre::fmod>("fmod", "self other");
  table.bind<Tensor(In, Scalar), eagre::fmod>("fmod", "self other");
  table.bind<Tensor(In, In), eagre::floor_divide>("floor_divide", "self other");
  table.bind<Tensor(In, Scalar), eagre::floor_divide>("floor_divide", "self other");
  table.bind<Tensor(In, In), eagre::bitwise_and>("bitwise_and", "self other");
  table.bind<Tensor(In, Scalar), eagre::bitwise_and>("bitwise_and", "self other");
  table.bind<Tensor(In, In), eagre::bitwise_or>("bitwise_or", "self other");
  table.bind<Tensor(In, Scalar), eagre::bitwise_or>("bitwise_or", "self other");
  table.bind<Tensor(In, In), eagre::bitwise_xor>("bitwise_xor", "self other");
  table.bind<Tensor(In, Scalar), eagre::bitwise_xor>("bitwise_xor", "self other");
  table.bind<Tensor(In, In, OptionalText), eagre::div>("div", "self other rounding_mode");
  table.bind<Tensor(In, Scalar, OptionalText), eagre::div>("div", "self other rounding_mode");
  table.bind<Tensor(In, In), eagre::pow>("pow", "self exponent");
  table.bind<Tensor(In, Scalar), eagre::pow>("pow", "self exponent");
  table.bind<Tensor(Scalar, In), eagre::pow>("pow", "self exponent");
  table.bind<Tensor(In, In, In), eagre::lerp>("lerp", "self end weight");
  table.bind<Tensor(In, In, Scalar), eagre::lerp>("lerp", "self end weight");
  table.bind<eagre::addcmul>("addcmul", "self tensor1 tensor2 value");
  table.bind<eagre::addcdiv>("addcdiv", "self tensor1 tensor2 value");
  table.bind<eagre::neg>("neg", "self");
  table.bind<eagre::abs>("abs", "self");
  table.bind<eagre::sign>("sign", "self");
  table.bind<eagre::square>("square", "self");
  table.bind<eagre::reciprocal>("reciprocal", "self");
  table.bind<eagre::bitwise_not>("bitwise_not", "self");
}

void bind_math(OpTable& table) {
  table.bind<eagre::sqrt>("sqrt", "self");
  table.bind<eagre::rsqrt>("rsqrt", "self");
  table.bind<eagre::exp>("exp", "self");
  table.bind<eagre::exp2>("exp2", "self");
  table.bind<eagre::expm1>("expm1", "self");
  table.bind<eagre::log>("log", "self");
  table.bind<eagre::log2>("log2", "self");
  table.bind<eagre::log10>("log10", "self");
  table.bind<eagre::log1p>("log1p", "self");
  table.bind<eagre::sin>("sin", "self");
  table.bind<eagre::cos>("cos", "self");
  table.bind<eagre::tan>("tan", "self");
  table.bind<eagre::asin>("asin", "self");
  table.bind<eagre::acos>("acos", "self");
  table.bind<eagre::atan>("atan", "self");
  table.bind<eagre::sinh>("sinh", "self");
  table.bind<eagre::cosh>("cosh", "self");
  table.bind<eagre::tanh>("tanh", "self");
  table.bind<eagre::asinh>("asinh", "self");
  table.bind<eagre::acosh>("acosh", "self");
  table.bind<eagre::atanh>("atanh", "self");
  table.bind<eagre::erf>("erf", "self");
  table.bind<eagre::erfc>("erfc", "self");
  table.bind<eagre::erfinv>("erfinv", "self");
  table.bind<eagre::lgamma>("lgamma", "self");
  table.bind<eagre::floor>("floor", "self");
  table.bind<eagre::ceil>("ceil", "self");
  table.bind<eagre::round>("round", "self");
  table.bind<eagre::trunc>("trunc", "self");
  table.bind<eagre::frac>("frac", "self");
  table.bind<eagre::atan2>("atan2", "self other");
  table.bind<eagre::hypot>("hypot", "self other");
  table.bind<eagre::logaddexp>("logaddexp", "self other");
  table.bind<eagre::xlogy>("xlogy", "self other");
  table.bind<eagre::logit>("logit", "self eps");
  table.bind<eagre::nan_to_num>("nan_to_num", "self nan posinf neginf");
}

void bind_comparisons(OpTable& table) {
  table.bind<Tensor(In, In), eagre::eq>("eq", "self other");
  table.bind<Tensor(In, Scalar), eagre::eq>("eq", "self other");
  table.bind<Tensor(In, In), eagre::ne>("ne", "self other");
  table.bind<Tensor(In, Scalar), eagre::ne>("ne", "self other");
  table.bind<Tensor(In, In), eagre::lt>("lt", "self other");
  table.bind<Tensor(In, Scalar), eagre::lt>("lt", "self other");
  table.bind<Tensor(In, In), eagre::le>("le", "self other");
  table.bind<Tensor(In, Scalar), eagre::le>("le", "self other");
  table.bind<Tensor(In, In), eagre::gt>("gt", "self other");
  table.bind<Tensor(In, Scalar), eagre::gt>("gt", "self other");
  table.bind<Tensor(In, In), eagre::ge>("ge", "self other");
  table.bind<Tensor(In, Scalar), eagre::ge>("ge", "self other");
  table.bind<eagre::isnan>("isnan", "self");
  table.bind<eagre::isinf>("isinf", "self");
  table.bind<eagre::isfinite>("isfinite", "self");
  table.bind<eagre::logical_not>("logical_not", "self");
  table.bind<eagre::logical_and>("logical_and", "self other");
  table.bind<eagre::logical_or>("logical_or", "self other");
  table.bind<eagre::logical_xor>("logical_xor", "self other");
  table.bind<eagre::maximum>("maximum", "self other");
  table.bind<eagre::minimum>("minimum", "self other");
  table.bind<eagre::isclose>("isclose", "self other rtol atol equal_nan");
  table.bind<Tensor(In, OptionalScalar, OptionalScalar), eagre::clamp>("clamp", "self min max");
  table.bind<Tensor(In, In, In), eagre::clamp>("clamp", "self min max");
  table.bind<Tensor(In, In, In), eagre::where>("where", "condition self other");
  table.bind<Tensor(In, In, Scalar), eagre::where>("where", "condition self other");
  table.bind<Tensor(In, Scalar, In), eagre::where>("where", "condition self other");
  table.bind<Tensor(In, Scalar, Scalar), eagre::where>("where", "condition self other");
  table.bind<Tensor(In, In, In), eagre::masked_fill>("masked_fill", "self mask value");
  table.bind<Tensor(In, In, Scalar), eagre::masked_fill>("masked_fill", "self mask value");
}

void bind_activations(OpTable& table) {
  table.bind<eagre::relu>("relu", "self");
  table.bind<eagre::relu6>("relu6", "self");
  table.bind<eagre::sigmoid>("sigmoid", "self");
  table.bind<eagre::silu>("silu", "self");
  table.bind<eagre::mish>("mish", "self");
  table.bind<eagre::selu>("selu", "self");
  table.bind<eagre::hardsigmoid>("hardsigmoid", "self");
  table.bind<eagre::hardswish>("hardswish", "self");
  table.bind<eagre::log_sigmoid>("log_sigmoid", "self");
  table.bind<eagre::gelu>("gelu", "self approximate");
  table.bind<eagre::elu>("elu", "self alpha");
  table.bind<eagre::celu>("celu", "self alpha");
  table.bind<eagre::leaky_relu>("leaky_relu", "self negative_slope");
  table.bind<eagre::prelu>("prelu", "self weight");
  table.bind<eagre::softplus>("softplus", "self beta threshold");
  table.bind<eagre::hardtanh>("hardtanh", "self min_val max_val");
  table.bind<eagre::glu>("glu", "self dim");
  table.bind<eagre::softmax>("softmax", "self dim dtype");
  table.bind<eagre::log_softmax>("log_softmax", "self dim dtype");
}

}  // namespace

void bind_elementwise(OpTable& table) {
  bind_arithmetic(table);
  bind_math(table);
  bind_comparisons(table);
  bind_activations(table);
}

}  // namespace conformance
