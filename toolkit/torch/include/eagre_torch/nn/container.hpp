// Modules that hold other modules, parameters or a function.
#pragma once

#include "eagre_torch/nn/any_module.hpp"

namespace torch::nn {

namespace detail {

/// Any way of giving a module: its holder, a pointer, or a value.
struct GivenModule : std::shared_ptr<Module> {
  template <std::derived_from<Module> Kind>
  GivenModule(std::shared_ptr<Kind> module) : shared_ptr(std::move(module)) {}
  template <class Kind>
  GivenModule(const ModuleHolder<Kind>& module) : shared_ptr(module.ptr()) {}
  template <std::derived_from<Module> Kind>
  GivenModule(Kind module) : shared_ptr(std::make_shared<Kind>(std::move(module))) {}
};

/// What the containers of modules share.
class Container : public Module {
 public:
  size_t size() const noexcept { return own_children().size(); }
  bool is_empty() const noexcept { return size() == 0; }
  void reset() {}
  void pretty_print(std::ostream& stream) const override;

  std::shared_ptr<Module> ptr(size_t index) const { return own_children()[index].value(); }
  std::shared_ptr<Module> operator[](size_t index) const { return ptr(index); }
  template <class Kind>
  std::shared_ptr<Kind> ptr(size_t index) const {
    return checked<Kind>(ptr(index));
  }
  template <class Kind>
  Kind& at(size_t index) const {
    return *ptr<Kind>(index);
  }

 protected:
  template <class Kind>
  static std::shared_ptr<Kind> checked(const std::shared_ptr<Module>& module) {
    auto cast = std::dynamic_pointer_cast<Kind>(module);
    if (cast == nullptr) fail("at", "the module is a ", module->name(), ", not the type asked for");
    return cast;
  }
};

}  // namespace detail

/// Passes its inputs to the first module, and each result to the next.
class SequentialImpl : public detail::Container {
 public:
  static constexpr bool kOpensCell = true;

  SequentialImpl() = default;
  template <std::convertible_to<AnyModule>... Modules>
  explicit SequentialImpl(Modules... modules) {  // NOLINT(performance-unnecessary-value-param)
    (push_back(std::move(modules)), ...);
  }
  explicit SequentialImpl(std::initializer_list<NamedAnyModule> modules);
  explicit SequentialImpl(const OrderedDict<std::string, AnyModule>& modules);

  template <class Result = Tensor, class... Inputs>
  Result forward(Inputs&&... inputs) {
    std::array<AnyValue, sizeof...(Inputs)> values = {AnyValue(std::forward<Inputs>(inputs))...};
    return std::move(run(values).template get<Result>());
  }

  void push_back(AnyModule module) { push_back(std::to_string(size()), std::move(module)); }
  void push_back(const std::string& key, AnyModule module);
  void extend(const auto& modules) {
    for (const auto& module : modules) push_back(module);
  }

  using Iterator = std::vector<AnyModule>::iterator;
  using ConstIterator = std::vector<AnyModule>::const_iterator;
  Iterator begin() { return modules_.begin(); }
  Iterator end() { return modules_.end(); }
  ConstIterator begin() const { return modules_.begin(); }
  ConstIterator end() const { return modules_.end(); }

  std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const override;

 private:
  void become(const Module& clone) override { *this = dynamic_cast<const SequentialImpl&>(clone); }
  AnyValue run(std::span<AnyValue> inputs) const;

  std::vector<AnyModule> modules_;
};

/// It can also be made of names and modules: `Sequential({{"fc", Linear(4, 2)}, {"relu", ReLU()}})`.
class Sequential : public ModuleHolder<SequentialImpl> {
 public:
  using ModuleHolder::ModuleHolder;

  Sequential() = default;
  Sequential(std::initializer_list<NamedAnyModule> modules)
      : ModuleHolder(std::make_shared<SequentialImpl>(modules)) {}
};

/// Modules that are named by their positions. Its owner calls them.
class ModuleListImpl : public detail::Container {
 public:
  ModuleListImpl() = default;
  template <std::convertible_to<detail::GivenModule>... Modules>
  explicit ModuleListImpl(Modules... modules) {  // NOLINT(performance-unnecessary-value-param)
    (push_back(std::move(modules)), ...);
  }

  void push_back(const detail::GivenModule& module);
  void insert(size_t index, const detail::GivenModule& module);
  void extend(const auto& modules) {
    for (const auto& module : modules) push_back(module);
  }

  auto begin() { return modules_.begin(); }
  auto end() { return modules_.end(); }
  auto begin() const { return modules_.begin(); }
  auto end() const { return modules_.end(); }

  std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const override;

 private:
  bool is_list() const override { return true; }
  void become(const Module& clone) override { *this = dynamic_cast<const ModuleListImpl&>(clone); }

  std::vector<std::shared_ptr<Module>> modules_;
};
TORCH_MODULE(ModuleList);

/// Modules by name. Its owner calls them.
class ModuleDictImpl : public detail::Container {
 public:
  using Items = std::vector<std::pair<std::string, std::shared_ptr<Module>>>;

  ModuleDictImpl() = default;
  explicit ModuleDictImpl(const Items& modules) { update(modules); }
  explicit ModuleDictImpl(const OrderedDict<std::string, std::shared_ptr<Module>>& modules) {
    update(modules);
  }

  /// Adds modules, or replaces those of the same names.
  void update(const Items& modules);
  template <std::same_as<std::shared_ptr<Module>> Held>  // A template, so that braces mean `Items`.
  void update(const OrderedDict<std::string, Held>& modules) {
    update(modules.pairs());
  }
  std::shared_ptr<Module> pop(const std::string& key);
  void clear() { unregister_all(); }

  bool empty() const noexcept { return is_empty(); }
  bool contains(const std::string& key) const { return own_children().contains(key); }
  std::shared_ptr<Module> operator[](const std::string& key) const { return own_children()[key]; }
  template <class Kind>
  Kind& at(const std::string& key) const {
    return *checked<Kind>((*this)[key]);
  }
  Items items() const { return own_children().pairs(); }
  std::vector<std::string> keys() const { return own_children().keys(); }
  std::vector<std::shared_ptr<Module>> values() const { return children(); }
  auto begin() const { return own_children().begin(); }
  auto end() const { return own_children().end(); }

  std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const override;

 private:
  bool is_list() const override { return true; }
  void become(const Module& clone) override { *this = dynamic_cast<const ModuleDictImpl&>(clone); }
};
TORCH_MODULE(ModuleDict);

namespace detail {

/// What the containers of parameters share. A tensor requires a gradient only if it did before.
class ParameterContainer : public Module {
 public:
  size_t size() const noexcept { return own_parameters().size(); }
  bool is_empty() const noexcept { return size() == 0; }
  auto begin() { return own_parameters().begin(); }
  auto end() { return own_parameters().end(); }
  auto begin() const { return own_parameters().begin(); }
  auto end() const { return own_parameters().end(); }
  void pretty_print(std::ostream& stream) const override;

 protected:
  Tensor& add(const std::string& key, const Tensor& tensor) {
    return register_parameter(key, tensor, tensor.requires_grad());
  }
  std::shared_ptr<Module> cloned_into(const std::shared_ptr<ParameterContainer>& copy,
                                      const optional<Device>& device) const;

 private:
  void become(const Module& clone) override { Module::operator=(clone); }
};

}  // namespace detail

/// Parameters that are named by their positions.
class ParameterListImpl : public detail::ParameterContainer {
 public:
  template <std::convertible_to<Tensor>... Tensors>
  explicit ParameterListImpl(const Tensors&... tensors) {
    (append(tensors), ...);
  }

  void append(const Tensor& tensor) { add(std::to_string(size()), tensor); }
  void append(const OrderedDict<std::string, Tensor>::Item& item) { append(item.value()); }
  void extend(const auto& tensors) {
    for (const auto& tensor : tensors) append(tensor);
  }
  Tensor& at(size_t index) { return own_parameters()[index].value(); }
  Tensor& operator[](size_t index) { return at(index); }

  std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const override {
    return cloned_into(std::make_shared<ParameterListImpl>(), device);
  }
};
TORCH_MODULE(ParameterList);

/// Parameters by name.
class ParameterDictImpl : public detail::ParameterContainer {
 public:
  ParameterDictImpl() = default;
  explicit ParameterDictImpl(const OrderedDict<std::string, Tensor>& tensors) {
    for (const auto& item : tensors) insert(item.key(), item.value());
  }

  Tensor& insert(const std::string& key, const Tensor& tensor) { return add(key, tensor); }
  Tensor pop(const std::string& key);
  void clear() { unregister_all(); }

  bool empty() const noexcept { return is_empty(); }
  bool contains(const std::string& key) const { return own_parameters().contains(key); }
  Tensor& get(const std::string& key) { return own_parameters()[key]; }
  Tensor& operator[](const std::string& key) { return get(key); }
  std::vector<std::string> keys() const { return own_parameters().keys(); }
  std::vector<Tensor> values() const { return own_parameters().values(); }

  std::shared_ptr<Module> clone(const optional<Device>& device = nullopt) const override {
    return cloned_into(std::make_shared<ParameterDictImpl>(), device);
  }
};
TORCH_MODULE(ParameterDict);

/// A function of one tensor, with any further arguments bound: `Functional(torch::leaky_relu, 0.2)`.
class FunctionalImpl : public Cloneable<FunctionalImpl> {
 public:
  using Function = std::function<Tensor(Tensor)>;

  explicit FunctionalImpl(Function function) : function_(std::move(function)) {}
  template <class Callable, class First, class... Rest>
  FunctionalImpl(Callable function, First first, Rest... rest)
      : function_([=](const Tensor& input) { return function(input, first, rest...); }) {}

  Tensor forward(Tensor input) { return function_(std::move(input)); }
  void reset() override {}
  void pretty_print(std::ostream& stream) const override { stream << "torch::nn::Functional()"; }

 private:
  Function function_;
};
TORCH_MODULE(Functional);

}  // namespace torch::nn
