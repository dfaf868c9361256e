#pragma once

#include <functional>
#include <memory>
#include <typeinfo>

#include "eagre/cell.hpp"
#include "eagre_torch/ordered_dict.hpp"
#include "eagre_torch/serialize.hpp"

namespace eagre::nn {
class ModuleBase;
}

namespace torch::nn {

template <class Contained>
class ModuleHolder;

namespace detail {

using torch::detail::fail;

template <class Derived, class Base>
class Copyable;

template <class T>
auto* contained_in() {
  if constexpr (requires { typename T::ContainedType; }) {
    return static_cast<typename T::ContainedType*>(nullptr);
  } else {
    return static_cast<T*>(nullptr);
  }
}

/// `LinearImpl`, for either that or `Linear`.
template <class T>
using Unheld = std::remove_pointer_t<decltype(contained_in<T>())>;

}  // namespace detail

/// A tree of registered parameters, buffers and children. A copy shares them.
class Module : public std::enable_shared_from_this<Module> {
 public:
  using Pointer = std::shared_ptr<Module>;

  explicit Module(std::string name);
  Module();
  Module(const Module& other);
  Module& operator=(const Module& other);
  virtual ~Module();

  /// The name that it was given, or that of its class.
  const std::string& name() const;
  /// A deep copy. Only a `Cloneable` makes one.
  virtual std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const;

  /// @name Registering parts
  /// A name is not empty, has no dot, and is used once.
  /// @{
  Tensor& register_parameter(const std::string& key, Tensor tensor, bool requires_grad = true);
  Tensor& register_buffer(const std::string& key, Tensor tensor);
  template <class Child>
  std::shared_ptr<Child> register_module(const std::string& key, std::shared_ptr<Child> child) {
    add_child(key, child);
    return child;
  }
  template <class Child>
  std::shared_ptr<Child> register_module(const std::string& key, const ModuleHolder<Child>& child) {
    return register_module(key, child.ptr());
  }
  template <class Child>
  std::shared_ptr<Child> replace_module(const std::string& key, std::shared_ptr<Child> child) {
    children_[key] = christened(key, child);
    return child;
  }
  template <class Child>
  std::shared_ptr<Child> replace_module(const std::string& key, const ModuleHolder<Child>& child) {
    return replace_module(key, child.ptr());
  }
  void unregister_module(const std::string& key) { children_.erase(key); }
  /// @}

  /// @name The parts, in the order of their registration
  /// @{
  std::vector<Tensor> parameters(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_parameters(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_buffers(bool recurse = true) const;
  std::vector<std::shared_ptr<Module>> modules(bool include_self = true) const;
  OrderedDict<std::string, std::shared_ptr<Module>> named_modules(const std::string& prefix = {},
                                                                  bool include_self = true) const;
  std::vector<std::shared_ptr<Module>> children() const { return children_.values(); }
  OrderedDict<std::string, std::shared_ptr<Module>> named_children() const { return children_; }
  /// @}

  /// @name Visiting every module, a parent before its children
  /// @{
  void apply(const std::function<void(Module&)>& visit);
  void apply(const std::function<void(const Module&)>& visit) const;
  void apply(const std::function<void(const std::shared_ptr<Module>&)>& visit) const;
  void apply(const std::function<void(const std::string&, Module&)>& visit, const std::string& prefix = {});
  void apply(const std::function<void(const std::string&, const Module&)>& visit,
             const std::string& prefix = {}) const;
  void apply(const std::function<void(const std::string&, const std::shared_ptr<Module>&)>& visit,
             const std::string& prefix = {}) const;
  /// @}

  /// This module as a `Kind`, which is a class or its holder, or null if it is not one.
  template <class Kind>
  detail::Unheld<Kind>* as() noexcept {
    return dynamic_cast<detail::Unheld<Kind>*>(this);
  }
  template <class Kind>
  const detail::Unheld<Kind>* as() const noexcept {
    return dynamic_cast<const detail::Unheld<Kind>*>(this);
  }

  virtual void train(bool on = true);
  void eval() { train(false); }
  virtual bool is_training() const noexcept;

  /// Converts the floating-point parameters and buffers in place.
  virtual void to(Dtype type, bool non_blocking = false);
  virtual void to(Device place, bool non_blocking = false);
  virtual void to(Device place, Dtype type, bool non_blocking = false);
  virtual void zero_grad(bool set_to_none = true);

  virtual void save(serialize::OutputArchive& archive) const;
  virtual void load(serialize::InputArchive& archive);
  virtual bool is_serializable() const { return true; }
  /// Prints the module's own line, without its children.
  virtual void pretty_print(std::ostream& stream) const;

  /// The same parts and mode, for Eagre's `save_weights`, `Checkpoint`, `members()` and so on.
  operator eagre::nn::ModuleBase&() const;
  /// Makes the rest of the enclosing block a cell, under the name that this module was registered by.
  eagre::CellGuard open_cell() const;

 protected:
  /// Forgets every part.
  void unregister_all();
  void unregister_parameter(const std::string& key) { parameters_.erase(key); }
  /// The dictionaries themselves, for the containers.
  OrderedDict<std::string, Tensor>& own_parameters() { return parameters_; }
  const OrderedDict<std::string, Tensor>& own_parameters() const { return parameters_; }
  const OrderedDict<std::string, std::shared_ptr<Module>>& own_children() const { return children_; }

 private:
  template <class Derived, class Base>
  friend class detail::Copyable;
  class Facet;

  /// Whether the module only holds others and is never called, so that their cells have to include its name.
  virtual bool is_list() const { return false; }
  /// Becomes `clone`, which has the same class, so that the pointers to this module see that.
  virtual void become(const Module& clone);
  /// Gives the parts that `reset()` has just made the values of those of `original`.
  void copy_parts_of(const Module& original);

  void add_child(const std::string& key, std::shared_ptr<Module> child);
  std::shared_ptr<Module> christened(const std::string& key, std::shared_ptr<Module> child) const;
  void name_cell(std::string cell_name);
  std::shared_ptr<Module> pointer_to_self() const;

  OrderedDict<std::string, Tensor> parameters_{"Parameter"}, buffers_{"Buffer"};
  OrderedDict<std::string, std::shared_ptr<Module>> children_{"Submodule"};
  std::string name_, cell_name_;
  std::unique_ptr<Facet> facet_;
};

std::ostream& operator<<(std::ostream& stream, const Module& module);
serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const std::shared_ptr<Module>& module);
serialize::InputArchive& operator>>(serialize::InputArchive& archive, const std::shared_ptr<Module>& module);

namespace detail {

/// Gives `Derived`, whose `reset()` registers its parts, a `clone()`.
template <class Derived, class Base>
class Copyable : public Base {
 public:
  using Base::Base;

  std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const override {
    if (device) device->require_cpu();
    const auto copy = std::make_shared<Derived>(static_cast<const Derived&>(*this));
    Module& parts = *copy;
    parts.unregister_all();
    (*copy).reset();
    parts.copy_parts_of(*this);
    return copy;
  }

 private:
  void become(const Module& clone) override {
    static_cast<Derived&>(*this) = dynamic_cast<const Derived&>(clone);
  }
};

}  // namespace detail

/// A module that `clone()` can copy. Its `reset()` makes and registers all its parts.
template <class Derived>
class Cloneable : public detail::Copyable<Derived, Module> {
 public:
  using detail::Copyable<Derived, Module>::Copyable;

  virtual void reset() = 0;
};

}  // namespace torch::nn
