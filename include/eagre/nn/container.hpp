// Modules that hold other modules.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// A function of one tensor, as a module without parameters. It may use only those layers and parameters that
/// a module around it lists.
class Lambda final : public Module<Lambda> {
 public:
  template <class Function>
  requires(!std::same_as<Function, Lambda> &&
           std::is_invocable_r_v<Tensor, Function&, const Tensor&>) explicit Lambda(Function function)
      : function_(std::move(function)), captures_([](const Call& held) {
          return detail::bytes_at(held.template target<Function>(), sizeof(Function));
        }) {}

  Tensor forward(const Tensor& input) const { return function_(input); }

 private:
  using Call = std::function<Tensor(const Tensor&)>;

  std::span<const std::byte> own_bytes() const override { return captures_(function_); }

  Call function_;
  std::span<const std::byte> (*captures_)(const Call&);
};

class AnyModule;

/// A function of one tensor that is not a module.
template <class T>
concept PlainFunction = !std::derived_from<T, ModuleBase> && !std::same_as<T, AnyModule> &&
                        std::is_invocable_r_v<Tensor, T, const Tensor&>;

/// What a `Sequential` can be made of.
template <class T>
concept Layer = std::derived_from<T, ModuleBase> || std::same_as<T, AnyModule> || PlainFunction<T>;

/// Holds, by value, any module or function that maps one tensor to one tensor.
class AnyModule {
 public:
  template <std::derived_from<ModuleBase> Held>
  AnyModule(Held module)
      : module_(std::make_unique<Held>(std::move(module))),
        call_(
            [](ModuleBase& held, LocatedTensor input) -> Tensor { return static_cast<Held&>(held)(input); }),
        copy_([](const ModuleBase& held) -> std::unique_ptr<ModuleBase> {
          return std::make_unique<Held>(static_cast<const Held&>(held));
        }) {}
  template <PlainFunction Function>
  AnyModule(Function function) : AnyModule(Lambda(std::move(function))) {}

  AnyModule(const AnyModule& other)
      : module_(other.copy_(*other.module_)), call_(other.call_), copy_(other.copy_) {}
  AnyModule(AnyModule&&) noexcept = default;
  AnyModule& operator=(const AnyModule& other) { return *this = AnyModule(other); }
  AnyModule& operator=(AnyModule&&) noexcept = default;
  ~AnyModule() = default;

  Tensor operator()(LocatedTensor input) const { return call_(*module_, input); }

  operator ModuleBase&() const { return *module_; }
  ModuleBase* operator->() const { return module_.get(); }

  /// The module as its own type. Throws if it has another.
  template <std::derived_from<ModuleBase> Held>
  Held& as() const {
    auto* const held = dynamic_cast<Held*>(module_.get());
    if (held == nullptr)
      throw Error("as: the module is a " + module_->type_name() + ", not the type asked for");
    return *held;
  }

 private:
  std::unique_ptr<ModuleBase> module_;
  Tensor (*call_)(ModuleBase&, LocatedTensor);
  std::unique_ptr<ModuleBase> (*copy_)(const ModuleBase&);
};

namespace detail {

size_t checked_position(int64_t index, size_t size);

/// The kind of part that an item of a container is.
template <class Item>
using Listed = std::conditional_t<std::same_as<Item, Parameter>, Parameter, ModuleBase>;

/// Parts that are named by their positions.
template <class Self, class Item>
class Numbered : public Module<Self> {
 public:
  Members members() override {
    Members all;
    all.reserve(items_.size());
    for (Item& item : items_) all.emplace_back(std::to_string(all.size()), static_cast<Listed<Item>&>(item));
    return all;
  }

  void push_back(Item item) {
    items_.push_back(std::move(item));
    this->note_new_children();
  }

  int64_t size() const { return static_cast<int64_t>(items_.size()); }
  /// A negative index counts from the end.
  Item& operator[](int64_t index) { return items_[checked_position(index, items_.size())]; }
  const Item& operator[](int64_t index) const { return items_[checked_position(index, items_.size())]; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::vector<Item> items_;
};

}  // namespace detail

/// Passes a tensor through its layers in turn: `Sequential{Linear(4, 32), ReLU(), Linear(32, 2)}`.
class Sequential final : public detail::Numbered<Sequential, AnyModule> {
 public:
  Sequential() = default;
  template <Layer First, Layer... Rest>
  requires(sizeof...(Rest) > 0 || !std::same_as<First, Sequential>) explicit(sizeof...(Rest) == 0)
      Sequential(First first, Rest... rest) {
    push_back(std::move(first));
    (push_back(std::move(rest)), ...);
  }

  Tensor forward(const Tensor& input) const;
};

/// A list of modules of one type or, by default, of any that `AnyModule` holds. Its owner calls them.
template <class Item = AnyModule>
class ModuleList final : public detail::Numbered<ModuleList<Item>, Item> {
 public:
  ModuleList() = default;
  /// Constructs `count` modules from the same arguments, each with its own weights.
  template <class... Arguments>
  requires(
      !(std::same_as<Arguments, Item> || ...) &&
      std::constructible_from<Item, const Arguments&...>) explicit ModuleList(int64_t count,
                                                                              const Arguments&... arguments) {
    for (int64_t i = 0; i < count; ++i) this->push_back(Item(arguments...));
  }

  std::string type_name() const override { return "ModuleList"; }

 private:
  bool is_list() const override { return true; }
};

}  // namespace eagre::nn
