// Modules and values whose types are known only at run time.
#pragma once

#include <any>
#include <span>

#include "eagre_torch/nn/holder.hpp"

/// `AnyModule` uses the default arguments that `forward` itself declares, so they need no second list.
#define FORWARD_HAS_DEFAULT_ARGS(...)

namespace torch::nn {

/// An argument or the result of a `forward`.
class AnyValue {
 public:
  template <class Held>
  requires(!std::is_same_v<Held, AnyValue>) explicit AnyValue(Held value) {
    held_.emplace<std::conditional_t<std::is_base_of_v<Tensor, Held>, Tensor, Held>>(std::move(value));
  }

  template <class Held>
  Held* try_get() {
    return std::any_cast<Held>(&held_);
  }
  template <class Held>
  Held& get() {
    auto* const value = try_get<Held>();
    if (value == nullptr) refuse_type(typeid(Held));
    return *value;
  }
  const std::type_info& type_info() const noexcept { return held_.type(); }

 private:
  [[noreturn]] void refuse_type(const std::type_info& wanted) const;

  std::any held_;
};

namespace detail {

template <class Result, class Owner, class... Parameters>
std::tuple<std::decay_t<Parameters>...>* parameters_of(Result (Owner::*)(Parameters...));
template <class Result, class Owner, class... Parameters>
std::tuple<std::decay_t<Parameters>...>* parameters_of(Result (Owner::*)(Parameters...) const);

/// A `forward` that is overloaded, or a template, is called with one tensor.
template <class Kind>
auto forward_parameters() {
  if constexpr (requires { parameters_of(&Kind::forward); }) {
    return decltype(parameters_of(&Kind::forward))();
  } else {
    return static_cast<std::tuple<Tensor>*>(nullptr);
  }
}

[[noreturn]] void refuse_argument_count(const Module& module, size_t count);

/// Unpacks one value after another, until all are `Unpacked`.
template <class Kind, class... Unpacked>
AnyValue call_with(Kind& module, std::span<AnyValue> values, Unpacked&... unpacked) {
  using Parameters = std::remove_pointer_t<decltype(forward_parameters<Kind>())>;
  constexpr size_t kCount = sizeof...(Unpacked);
  if constexpr (requires { module.forward(std::move(unpacked)...); }) {
    if (values.size() == kCount) return AnyValue(call_as_cell(module, std::move(unpacked)...));
  } else if constexpr (requires { module.forward(unpacked...); }) {
    if (values.size() == kCount) return AnyValue(call_as_cell(module, unpacked...));
  }
  if constexpr (kCount < std::tuple_size_v<Parameters>) {
    using Next = std::tuple_element_t<kCount, Parameters>;
    if (values.size() > kCount) return call_with(module, values, unpacked..., values[kCount].get<Next>());
  }
  refuse_argument_count(module, values.size());
}

}  // namespace detail

/// Holds any module that has a `forward`. A copy shares it.
class AnyModule {
 public:
  AnyModule() = default;
  template <std::derived_from<Module> Kind>
  AnyModule(std::shared_ptr<Kind> module)
      : module_(std::move(module)), call_([](Module& held, std::span<AnyValue> values) {
          return detail::call_with(dynamic_cast<Kind&>(held), values);
        }) {}
  template <class Kind>
  AnyModule(const ModuleHolder<Kind>& module) : AnyModule(module.ptr()) {}
  template <std::derived_from<Module> Kind>
  AnyModule(Kind module) : AnyModule(std::make_shared<Kind>(std::move(module))) {}

  AnyModule clone(const optional<Device>& device = nullopt) const;

  /// The arguments and `Result` must have exactly the types that the module's `forward` has.
  template <class Result = Tensor, class... Inputs>
  Result forward(Inputs&&... inputs) const {
    return std::move(any_forward(std::forward<Inputs>(inputs)...).template get<Result>());
  }
  template <class... Inputs>
  AnyValue any_forward(Inputs&&... inputs) const {
    std::array<AnyValue, sizeof...(Inputs)> values = {AnyValue(std::forward<Inputs>(inputs))...};
    return call(values);
  }
  AnyValue call(std::span<AnyValue> values) const { return call_(*ptr(), values); }

  bool is_empty() const noexcept { return module_ == nullptr; }
  const std::type_info& type_info() const;
  const std::shared_ptr<Module>& ptr() const;
  /// The module as the class, or the holder, that it is.
  template <class Kind>
  std::shared_ptr<Kind> ptr() const {
    auto module = std::dynamic_pointer_cast<Kind>(ptr());
    if (module == nullptr)
      detail::fail("AnyModule", "it holds a ", ptr()->name(), ", not the type asked for");
    return module;
  }
  template <class Kind>
  decltype(auto) get() const {
    if constexpr (std::is_base_of_v<Module, Kind>) {
      return *ptr<Kind>();
    } else {
      return Kind(ptr<detail::Unheld<Kind>>());
    }
  }

 private:
  std::shared_ptr<Module> module_;
  AnyValue (*call_)(Module&, std::span<AnyValue>) = nullptr;
};

/// An item of a `Sequential` that has a name.
class NamedAnyModule {
 public:
  NamedAnyModule(std::string name, AnyModule module) : name_(std::move(name)), module_(std::move(module)) {}

  const std::string& name() const { return name_; }
  const AnyModule& module() const { return module_; }

 private:
  std::string name_;
  AnyModule module_;
};

}  // namespace torch::nn
