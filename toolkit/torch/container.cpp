#include "eagre_torch/nn/container.hpp"

#include "toolkit/torch/type_name.hpp"

namespace torch::nn {
namespace {

template <class Kind>
std::shared_ptr<Kind> empty_copy(const Module& original, const optional<Device>& device) {
  if (device) device->require_cpu();
  auto copy = std::make_shared<Kind>();
  copy->train(original.is_training());
  return copy;
}

void print_container(std::ostream& stream, const Module& container) {
  std::string_view name = container.name();
  if (name.starts_with("torch::nn::") && name.ends_with("Impl")) name.remove_suffix(4);
  stream << name;
}

}  // namespace

void AnyValue::refuse_type(const std::type_info& wanted) const {
  detail::fail("forward", "expected a value of type ", torch::detail::name_of(wanted), ", got ",
               torch::detail::name_of(type_info()));
}

void detail::refuse_argument_count(const Module& module, size_t count) {
  fail(module.name(), "its forward cannot be called with ", count, " arguments");
}

const std::shared_ptr<Module>& AnyModule::ptr() const {
  if (is_empty()) detail::fail("AnyModule", "it is empty");
  return module_;
}

const std::type_info& AnyModule::type_info() const {
  const Module& module = *ptr();
  return typeid(module);
}

AnyModule AnyModule::clone(const optional<Device>& device) const {
  AnyModule copy = *this;
  if (is_empty()) return copy;
  copy.module_ = module_->clone(device);
  if (copy.type_info() != type_info())
    detail::fail("clone", module_->name(), " would be cloned as its base, ", copy.module_->name());
  return copy;
}

void detail::Container::pretty_print(std::ostream& stream) const { print_container(stream, *this); }

SequentialImpl::SequentialImpl(std::initializer_list<NamedAnyModule> modules) {
  for (const NamedAnyModule& named : modules) push_back(named.name(), named.module());
}

SequentialImpl::SequentialImpl(const OrderedDict<std::string, AnyModule>& modules) {
  for (const auto& item : modules) push_back(item.key(), *item);
}

void SequentialImpl::push_back(const std::string& key, AnyModule module) {
  register_module(key, module.ptr());
  modules_.push_back(std::move(module));
}

AnyValue SequentialImpl::run(std::span<AnyValue> inputs) const {
  if (modules_.empty()) detail::fail("Sequential", "cannot call forward() on an empty one");
  const eagre::CellGuard cell = open_cell();
  AnyValue value = modules_[0].call(inputs);
  for (size_t i = 1; i < modules_.size(); ++i) value = modules_[i].call({&value, 1});
  return value;
}

std::shared_ptr<Module> SequentialImpl::clone(const optional<Device>& device) const {
  const auto copy = empty_copy<SequentialImpl>(*this, device);
  for (size_t i = 0; i < modules_.size(); ++i) copy->push_back(own_children()[i].key(), modules_[i].clone());
  return copy;
}

void ModuleListImpl::push_back(const detail::GivenModule& module) {
  modules_.push_back(register_module<Module>(std::to_string(size()), module));
}

void ModuleListImpl::insert(size_t index, const detail::GivenModule& module) {
  if (index > size()) detail::fail("ModuleList", "cannot insert at ", index, " among ", size(), " modules");
  std::vector<Pointer> all = std::exchange(modules_, {});
  all.insert(all.begin() + static_cast<ptrdiff_t>(index), module);
  unregister_all();
  extend(all);
}

std::shared_ptr<Module> ModuleListImpl::clone(const optional<Device>& device) const {
  const auto copy = empty_copy<ModuleListImpl>(*this, device);
  for (const Pointer& module : modules_) copy->push_back(module->clone());
  return copy;
}

void ModuleDictImpl::update(const Items& modules) {
  for (const auto& [key, module] : modules)
    contains(key) ? replace_module(key, module) : register_module(key, module);
}

std::shared_ptr<Module> ModuleDictImpl::pop(const std::string& key) {
  Pointer module = (*this)[key];
  unregister_module(key);
  return module;
}

std::shared_ptr<Module> ModuleDictImpl::clone(const optional<Device>& device) const {
  const auto copy = empty_copy<ModuleDictImpl>(*this, device);
  for (const auto& item : *this) copy->register_module(item.key(), (*item)->clone());
  return copy;
}

void detail::ParameterContainer::pretty_print(std::ostream& stream) const {
  print_container(stream, *this);
  stream << "(\n";
  for (const auto& item : *this)
    stream << '(' << item.key() << "): Parameter of size " << item->sizes() << '\n';
  stream << ')';
}

std::shared_ptr<Module> detail::ParameterContainer::cloned_into(
    const std::shared_ptr<ParameterContainer>& copy, const optional<Device>& device) const {
  if (device) device->require_cpu();
  copy->train(is_training());
  for (const auto& item : *this)
    copy->register_parameter(item.key(), item->detach().clone(), item->requires_grad());
  return copy;
}

Tensor ParameterDictImpl::pop(const std::string& key) {
  Tensor tensor = get(key);
  unregister_parameter(key);
  return tensor;
}

}  // namespace torch::nn
