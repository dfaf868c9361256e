// Turns the arguments of a step into the C++ types that the library's functions take.
#pragma once

#include <any>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/value.hpp"
#include "eagre/ops.hpp"

namespace conformance {

/// What the steps of one run of a case have named so far.
struct Scope {
  std::map<std::string, eagre::Tensor, std::less<>> tensors;
  /// Objects that live from step to step, such as optimisers.
  std::map<std::string, std::any> objects;

  eagre::Tensor& tensor(std::string_view name);
};

/// The parameter type that accepts only null.
struct Null {};

/// The parameter type for the named object, which is empty until a step creates it.
using Object = std::any*;

/// The parameter type for the scope's own handle to a tensor.
using Handle = eagre::Tensor*;

/// One argument of a step. Reading it as a type that it is not spelled as throws `BadCase`.
class Argument {
 public:
  Argument(const Value& value, Scope& scope) : value_(&value), scope_(&scope) {}

  /// Null reads as an undefined tensor, an empty optional or an empty list.
  template <class T>
  auto as() const {
    return read(Type<std::remove_cvref_t<T>>());
  }

 private:
  template <class T>
  using Type = std::type_identity<T>;

  bool is_null() const { return value_->is(Value::Kind::Null); }

  Null read(Type<Null> /*type*/) const;
  bool read(Type<bool> /*type*/) const { return value_->flag(); }
  int64_t read(Type<int64_t> /*type*/) const { return value_->integer(); }
  double read(Type<double> /*type*/) const { return value_->real(); }
  std::string_view read(Type<std::string_view> /*type*/) const { return value_->text(); }
  eagre::PaddingName read(Type<eagre::PaddingName> /*type*/) const { return value_->text(); }
  eagre::Scalar read(Type<eagre::Scalar> /*type*/) const;
  eagre::Dtype read(Type<eagre::Dtype> /*type*/) const;
  eagre::TensorOptions read(Type<eagre::TensorOptions> /*type*/) const;
  eagre::Reduction read(Type<eagre::Reduction> /*type*/) const;
  eagre::Tensor read(Type<eagre::Tensor> /*type*/) const;
  eagre::indexing::TensorIndex read(Type<eagre::indexing::TensorIndex> /*type*/) const;
  Handle read(Type<Handle> /*type*/) const;
  Object read(Type<Object> /*type*/) const;

  template <class T>
  auto read(Type<std::optional<T>> /*type*/) const {
    return is_null() ? std::nullopt : std::optional(as<T>());
  }

  template <class T>
  std::vector<T> read(Type<eagre::ArrayRef<T>> /*type*/) const {
    std::vector<T> list;
    if (is_null()) return list;
    for (const Value& item : value_->items()) list.push_back(Argument(item, *scope_).as<T>());
    return list;
  }

  const Value* value_;
  Scope* scope_;
};

}  // namespace conformance
