#include "conformance/argument.hpp"

#include <complex>

#include "conformance/tensors.hpp"

namespace conformance {

using eagre::Tensor;
using eagre::indexing::TensorIndex;

Tensor& Scope::tensor(std::string_view name) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) throw BadCase("no tensor is named " + std::string(name));
  return found->second;
}

Null Argument::read(Type<Null> /*type*/) const {
  if (!is_null()) throw BadCase("expected null");
  return {};
}

eagre::Scalar Argument::read(Type<eagre::Scalar> /*type*/) const {
  if (value_->is(Value::Kind::Bool)) return value_->flag();
  if (value_->is(Value::Kind::Integer)) return value_->integer();
  if (value_->is(Value::Kind::Object))
    return std::complex((*value_)["real"].real(), (*value_)["imag"].real());
  return value_->real();
}

eagre::Dtype Argument::read(Type<eagre::Dtype> /*type*/) const { return parse_dtype(*value_); }

eagre::TensorOptions Argument::read(Type<eagre::TensorOptions> /*type*/) const {
  return as<std::optional<eagre::Dtype>>();
}

eagre::Reduction Argument::read(Type<eagre::Reduction> /*type*/) const {
  const std::string& name = value_->text();
  if (name == "none") return eagre::Reduction::None;
  if (name == "mean") return eagre::Reduction::Mean;
  if (name == "sum") return eagre::Reduction::Sum;
  throw BadCase("unknown reduction " + name);
}

Tensor Argument::read(Type<Tensor> /*type*/) const { return is_null() ? Tensor() : *as<Handle>(); }

TensorIndex Argument::read(Type<TensorIndex> /*type*/) const {
  if (is_null()) return eagre::indexing::None;
  if (value_->is(Value::Kind::Integer)) return value_->integer();
  if (value_->is(Value::Kind::Object)) {
    const auto bound = [&](std::string_view key) {
      return Argument((*value_)[key], *scope_).as<std::optional<int64_t>>();
    };
    return eagre::indexing::Slice(bound("start"), bound("stop"), bound("step"));
  }
  if (value_->text() == "...") return eagre::indexing::Ellipsis;
  return as<Tensor>();
}

Handle Argument::read(Type<Handle> /*type*/) const {
  const std::string_view reference = value_->text();
  if (!reference.starts_with('$')) throw BadCase("expected a tensor, got " + value_->text());
  return &scope_->tensor(reference.substr(1));
}

Object Argument::read(Type<Object> /*type*/) const { return &scope_->objects[value_->text()]; }

}  // namespace conformance
