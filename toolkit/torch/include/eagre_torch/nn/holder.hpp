#pragma once

#include "eagre_torch/nn/module.hpp"

namespace torch::nn {

namespace detail {

/// The layers of the library open their cells in `forward`, so that `layer->forward(x)` is one too.
template <class Kind>
concept OpensCell = Kind::kOpensCell;

template <class Kind, class... Inputs>
decltype(auto) call_as_cell(Kind& module, Inputs&&... inputs) {
  if constexpr (OpensCell<Kind>) {
    return module.forward(std::forward<Inputs>(inputs)...);
  } else {
    const eagre::CellGuard cell = module.open_cell();
    return module.forward(std::forward<Inputs>(inputs)...);
  }
}

[[noreturn]] void refuse_empty_holder();

}  // namespace detail

/// A shared pointer to a module, which it constructs from its own arguments.
template <class Contained>
class ModuleHolder {
 public:
  using ContainedType = Contained;

  ModuleHolder() {
    static_assert(std::is_default_constructible_v<Contained>,
                  "this module has no default constructor: give its holder arguments, or nullptr");
    if constexpr (std::is_default_constructible_v<Contained>) impl_ = std::make_shared<Contained>();
  }
  ModuleHolder(std::nullptr_t) {}
  ModuleHolder(std::shared_ptr<Contained> module) : impl_(std::move(module)) {}
  template <class First, class... Rest>
  requires(sizeof...(Rest) > 0 || !(std::is_base_of_v<ModuleHolder, std::decay_t<First>> ||
                                    std::is_convertible_v<First, std::shared_ptr<Contained>>))
      // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint leaves copies alone.
      explicit ModuleHolder(First&& first, Rest&&... rest)
      : impl_(new Contained(std::forward<First>(first), std::forward<Rest>(rest)...)) {}

  bool is_empty() const noexcept { return impl_ == nullptr; }
  explicit operator bool() const noexcept { return !is_empty(); }

  const std::shared_ptr<Contained>& ptr() const {
    if (is_empty()) detail::refuse_empty_holder();
    return impl_;
  }
  Contained* get() const { return ptr().get(); }
  Contained* operator->() const { return get(); }
  Contained& operator*() const { return *get(); }
  operator eagre::nn::ModuleBase&() const { return *get(); }

  /// Calls `forward`, as one cell.
  template <class... Inputs>
  decltype(auto) operator()(Inputs&&... inputs) const {
    return detail::call_as_cell(*get(), std::forward<Inputs>(inputs)...);
  }
  template <class Key>
  decltype(auto) operator[](const Key& key) const {
    return (*get())[key];
  }

 protected:
  std::shared_ptr<Contained> impl_;
};

template <class Contained>
std::ostream& operator<<(std::ostream& stream, const ModuleHolder<Contained>& module) {
  return stream << *module;
}
template <class Contained>
serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const ModuleHolder<Contained>& module) {
  return archive << module.ptr();
}
template <class Contained>
serialize::InputArchive& operator>>(serialize::InputArchive& archive, const ModuleHolder<Contained>& module) {
  return archive >> module.ptr();
}

}  // namespace torch::nn

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares `Name` as the holder of `Contained`, or of `NameImpl`.
#define TORCH_MODULE_IMPL(Name, Contained)                    \
  class Name : public ::torch::nn::ModuleHolder<Contained> {  \
   public:                                                    \
    using ::torch::nn::ModuleHolder<Contained>::ModuleHolder; \
    using Impl [[maybe_unused]] = Contained;                  \
  }
#define TORCH_MODULE(Name) TORCH_MODULE_IMPL(Name, Name##Impl)
// NOLINTEND(bugprone-macro-parentheses)
