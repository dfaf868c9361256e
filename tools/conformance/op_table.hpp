// Which library function each op and action of the corpus calls.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "conformance/argument.hpp"

namespace conformance {

using Results = std::vector<eagre::Tensor>;

class OpTable {
 public:
  /// Binds `name` to a function or a method. `parameters` gives the corpus's name for each of its parameters,
  /// in the function's order and separated by spaces. A name may be bound once per overload.
  template <auto Function>
  void bind(std::string_view name, std::string_view parameters) {
    insert(name, parameters, Caller<Function, decltype(Function)>::call);
  }

  /// The same, for the overload with this signature.
  template <class Signature, Signature* Function>
  void bind(std::string_view name, std::string_view parameters) {
    bind<Function>(name, parameters);
  }
  template <class Signature, Signature eagre::Tensor::*Method>
  void bind_method(std::string_view name, std::string_view parameters) {
    bind<Method>(name, parameters);
  }

  /// Calls the first binding of `name` that takes exactly these arguments. Without one, throws `BadCase`.
  Results call(const std::string& name, const Value& arguments, Scope& scope) const;

 private:
  using Arguments = std::vector<Argument>;
  using Call = Results (*)(const Arguments&);

  struct Binding {
    std::vector<std::string> parameters;
    Call call;
  };

  static Results flatten(const eagre::Tensor& result) { return {result}; }
  static Results flatten(Results results) { return results; }
  template <class... Tensors>
  static Results flatten(const std::tuple<Tensors...>& results) {
    return std::apply([](const Tensors&... each) { return Results{each...}; }, results);
  }

  template <auto Function, class Pointer>
  struct Caller;

  template <auto Function, class Result, class... Parameters>
  struct Caller<Function, Result (*)(Parameters...)> {
    static Results call(const Arguments& arguments) {
      return unpack(arguments, std::index_sequence_for<Parameters...>());
    }

    template <size_t... Index>
    static Results unpack(const Arguments& arguments, std::index_sequence<Index...> /*indices*/) {
      if constexpr (std::is_void_v<Result>) {
        Function(arguments.at(Index).template as<Parameters>()...);
        return {};
      } else {
        return flatten(Function(arguments.at(Index).template as<Parameters>()...));
      }
    }
  };

  template <auto Method, class Result, class... Parameters>
  struct Caller<Method, Result (eagre::Tensor::*)(Parameters...) const> {
    static Result as_function(const eagre::Tensor& self, Parameters... rest) {
      return (self.*Method)(rest...);
    }
    static Results call(const Arguments& arguments) {
      return Caller<as_function, decltype(&as_function)>::call(arguments);
    }
  };

  void insert(std::string_view name, std::string_view parameters, Call function);

  std::map<std::string, std::vector<Binding>> bindings_;
};

}  // namespace conformance
