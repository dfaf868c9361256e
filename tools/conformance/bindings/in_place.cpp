#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

Tensor put_number(In self, Subscripts indices, Scalar value, bool accumulate) {
  if (accumulate) throw BadCase("a number cannot be accumulated");
  return self.index_put_(indices, value);
}

// Without rounding, this is the overload that `/=` and most programs call.
template <class Other>
Tensor divide(In self, Other other, OptionalText rounding_mode) {
  return rounding_mode ? self.div_(other, rounding_mode) : self.div_(other);
}

}  // namespace

void bind_in_place(OpTable& table) {
  table.bind_method<In(In, Scalar) const, &Tensor::add_>("add_", "self other alpha");
  table.bind_method<In(Scalar, Scalar) const, &Tensor::add_>("add_", "self other alpha");
  table.bind_method<In(In, Scalar) const, &Tensor::sub_>("sub_", "self other alpha");
  table.bind_method<In(Scalar, Scalar) const, &Tensor::sub_>("sub_", "self other alpha");
  table.bind_method<In(In) const, &Tensor::mul_>("mul_", "self other");
  table.bind_method<In(Scalar) const, &Tensor::mul_>("mul_", "self other");
  table.bind<divide<In>>("div_", "self other rounding_mode");
  table.bind<divide<Scalar>>("div_", "self other rounding_mode");
  table.bind_method<In(OptionalScalar, OptionalScalar) const, &Tensor::clamp_>("clamp_", "self min max");
  table.bind_method<In(In, In) const, &Tensor::clamp_>("clamp_", "self min max");
  table.bind_method<In(In, In) const, &Tensor::masked_fill_>("masked_fill_", "self mask value");
  table.bind_method<In(In, Scalar) const, &Tensor::masked_fill_>("masked_fill_", "self mask value");
  table.bind<&Tensor::addcmul_>("addcmul_", "self tensor1 tensor2 value");
  table.bind<&Tensor::index_add_>("index_add_", "self dim index source alpha");
  table.bind<&Tensor::scatter_add_>("scatter_add_", "self dim index src");
  table.bind_method<const Tensor&(const Tensor&) const, &Tensor::copy_>("copy_", "self src");
  table.bind_method<In(In) const, &Tensor::fill_>("fill_", "self value");
  table.bind_method<In(Scalar) const, &Tensor::fill_>("fill_", "self value");
  table.bind_method<In(Subscripts, In, bool) const, &Tensor::index_put_>("index_put_",
                                                                         "self indices values accumulate");
  table.bind<put_number>("index_put_", "self indices values accumulate");
}

}  // namespace conformance
