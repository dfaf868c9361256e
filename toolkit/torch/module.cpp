#include "eagre_torch/nn/module.hpp"

#include <mutex>

#include "eagre/nn/module.hpp"
#include "eagre_torch/nn/layer.hpp"
#include "toolkit/torch/gradients.hpp"
#include "toolkit/torch/type_name.hpp"

namespace torch::nn {
namespace {

using Tensors = OrderedDict<std::string, Tensor>;
using Visit = std::function<void(const std::string&, const std::shared_ptr<Module>&)>;

std::string joined(const std::string& prefix, const std::string& key) {
  return prefix.empty() ? key : str(prefix, ".", key);
}

std::string without_impl(std::string name) {
  if (name.ends_with("Impl")) name.resize(name.size() - 4);
  return name;
}

const std::string& checked(std::string_view op, const std::string& key) {
  if (key.empty() || key.find('.') != std::string::npos)
    detail::fail(op, "a name must not be empty or contain a dot, got '", key, "'");
  return key;
}

void append_defined(const Tensors& own, std::vector<Tensor>& all) {
  for (const auto& item : own) {
    if (item->defined()) all.push_back(*item);
  }
}

void insert_defined(const std::string& prefix, const Tensors& own, Tensors& all) {
  for (const auto& item : own) {
    if (item->defined()) all.insert(joined(prefix, item.key()), *item);
  }
}

void print_tree(std::ostream& stream, const Module& module, const std::string& indent) {
  module.pretty_print(stream);
  if (module.children().empty()) return;
  stream << "(\n";
  for (const auto& child : module.named_children()) {
    stream << indent << "  (" << child.key() << "): ";
    print_tree(stream, **child, indent + "  ");
    stream << '\n';
  }
  stream << indent << ')';
}

}  // namespace

// The module as Eagre sees it. It holds the mode, so that either side's `eval()` reaches the other.
class Module::Facet final : public eagre::nn::Module<Facet> {
 public:
  explicit Facet(nn::Module& owner) : owner_(owner) {}

  eagre::nn::Members members() override {
    eagre::nn::Members all;
    if (is_alone_) return all;
    for (auto& item : owner_.parameters_)
      all.emplace_back(item.key(), *item).kind = eagre::nn::Member::Kind::Parameter;
    for (auto& item : owner_.buffers_) all.emplace_back(item.key(), *item);
    for (const auto& item : owner_.children_) all.emplace_back(item.key(), *(*item)->facet_);
    return all;
  }

  std::string type_name() const override { return short_name(); }

  // The children are left to their own `train`, which may be overridden.
  void set_own_mode(bool on) {
    if (is_training() == on) return;
    is_alone_ = true;
    train(on);
    is_alone_ = false;
  }

  const std::string& class_name() const { return named().class_name_; }
  const std::string& short_name() const { return named().short_name_; }

 private:
  // The class is not known until the owner's construction is over.
  const Facet& named() const {
    std::call_once(is_named_, [this] {
      class_name_ = torch::detail::name_of(typeid(owner_));
      const std::string plain = class_name_.substr(0, class_name_.find('<'));
      short_name_ = without_impl(plain.substr(plain.rfind(':') + 1));
    });
    return *this;
  }

  nn::Module& owner_;
  bool is_alone_ = false;
  mutable std::once_flag is_named_;
  mutable std::string class_name_, short_name_;
};

Module::Module(std::string name) : name_(std::move(name)), facet_(std::make_unique<Facet>(*this)) {}
Module::Module() : Module(std::string()) {}
Module::Module(const Module& other) : Module() { *this = other; }
Module::~Module() = default;

Module& Module::operator=(const Module& other) {
  if (this == &other) return *this;
  parameters_ = other.parameters_;
  buffers_ = other.buffers_;
  children_ = other.children_;
  name_ = other.name_;
  facet_->set_own_mode(other.facet_->is_training());
  return *this;
}

const std::string& Module::name() const { return name_.empty() ? facet_->class_name() : name_; }
Module::operator eagre::nn::ModuleBase&() const { return *facet_; }

eagre::CellGuard Module::open_cell() const {
  return eagre::CellGuard(cell_name_.empty() ? facet_->short_name() : cell_name_, {});
}

std::shared_ptr<Module> Module::clone(const optional<Device>& /*device*/) const {
  detail::fail("clone", name(),
               " cannot be cloned; derive it from torch::nn::Cloneable, and make its parts in reset()");
}

void Module::become(const Module& /*clone*/) {
  detail::fail("clone", name(), " is part of a Cloneable, so it has to be one too");
}

void Module::copy_parts_of(const Module& original) {
  const auto require_same_names = [&](const auto& made, const auto& wanted) {
    if (made.keys() != wanted.keys())
      detail::fail("clone", "reset() of ", name(), " registers [", made.keys(), "], but the original has [",
                   wanted.keys(), "]; register every part in reset()");
  };
  for (const auto tensors : {&Module::parameters_, &Module::buffers_}) {
    require_same_names(this->*tensors, original.*tensors);
    for (const auto& item : original.*tensors) {
      if (item->defined()) (this->*tensors)[item.key()].set_data(item->detach().clone());
    }
  }
  require_same_names(children_, original.children_);
  for (const auto& item : original.children_) children_[item.key()]->become(*(*item)->clone());
}

Tensor& Module::register_parameter(const std::string& key, Tensor tensor, bool requires_grad) {
  if (tensor.defined()) tensor.requires_grad_(requires_grad);
  return parameters_.insert(checked("register_parameter", key), std::move(tensor));
}

Tensor& Module::register_buffer(const std::string& key, Tensor tensor) {
  return buffers_.insert(checked("register_buffer", key), std::move(tensor));
}

void Module::add_child(const std::string& key, std::shared_ptr<Module> child) {
  children_.insert(key, christened(key, std::move(child)));
}

std::shared_ptr<Module> Module::christened(const std::string& key, std::shared_ptr<Module> child) const {
  if (child == nullptr) detail::fail("register_module", "the module '", key, "' is a null pointer");
  child->name_cell(joined(is_list() ? cell_name_ : "", checked("register_module", key)));
  return child;
}

void Module::name_cell(std::string cell_name) {
  cell_name_ = std::move(cell_name);
  if (!is_list()) return;
  for (const auto& item : children_) christened(item.key(), *item);
}

void Module::unregister_all() {
  parameters_.clear();
  buffers_.clear();
  children_.clear();
}

// A module that no pointer owns gets one that owns nothing.
std::shared_ptr<Module> Module::pointer_to_self() const {
  return {weak_from_this().lock(), const_cast<Module*>(this)};
}

void Module::apply(const Visit& visit, const std::string& prefix) const {
  visit(prefix, pointer_to_self());
  for (const auto& item : children_) (*item)->apply(visit, joined(prefix, item.key()));
}

void Module::apply(const std::function<void(const std::string&, Module&)>& visit, const std::string& prefix) {
  apply(Visit([&](const std::string& path, const Pointer& module) { visit(path, *module); }), prefix);
}

void Module::apply(const std::function<void(const std::string&, const Module&)>& visit,
                   const std::string& prefix) const {
  apply(Visit([&](const std::string& path, const Pointer& module) { visit(path, *module); }), prefix);
}

void Module::apply(const std::function<void(const std::shared_ptr<Module>&)>& visit) const {
  visit(pointer_to_self());
  for (const auto& item : children_) (*item)->apply(visit);
}

void Module::apply(const std::function<void(Module&)>& visit) {
  visit(*this);
  for (const auto& item : children_) (*item)->apply(visit);
}

void Module::apply(const std::function<void(const Module&)>& visit) const {
  visit(*this);
  for (const auto& item : children_) std::as_const(**item).apply(visit);
}

std::vector<Tensor> Module::parameters(bool recurse) const {
  std::vector<Tensor> all;
  apply([&](const Module& module) {
    if (recurse || &module == this) append_defined(module.parameters_, all);
  });
  return all;
}

std::vector<Tensor> Module::buffers(bool recurse) const { return named_buffers(recurse).values(); }

Tensors Module::named_parameters(bool recurse) const {
  Tensors all("Parameter");
  apply([&](const std::string& path, const Module& module) {
    if (recurse || &module == this) insert_defined(path, module.parameters_, all);
  });
  return all;
}

Tensors Module::named_buffers(bool recurse) const {
  Tensors all("Buffer");
  apply([&](const std::string& path, const Module& module) {
    if (recurse || &module == this) insert_defined(path, module.buffers_, all);
  });
  return all;
}

std::vector<std::shared_ptr<Module>> Module::modules(bool include_self) const {
  return named_modules({}, include_self).values();
}

OrderedDict<std::string, std::shared_ptr<Module>> Module::named_modules(const std::string& prefix,
                                                                        bool include_self) const {
  OrderedDict<std::string, Pointer> all("Submodule");
  const Visit add = [&](const std::string& path, const Pointer& module) {
    if (include_self || module.get() != this) all.insert(path, module);
  };
  apply(add, prefix);
  return all;
}

void Module::train(bool on) {
  for (const auto& item : children_) (*item)->train(on);
  facet_->set_own_mode(on);
}

bool Module::is_training() const noexcept { return facet_->is_training(); }

void Module::to(Dtype type, bool non_blocking) {
  if (!eagre::is_floating_point(type))
    detail::fail("to", "a module converts only to a floating-point dtype, got ", type);
  for (const auto& item : children_) (*item)->to(type, non_blocking);
  std::vector<Tensor> own;
  append_defined(parameters_, own);
  append_defined(buffers_, own);
  for (const Tensor& tensor : own) {
    if (!tensor.is_floating_point() || tensor.dtype() == type) continue;
    const Tensor gradient = tensor.grad();
    tensor.set_data(tensor.detach().to(type));
    if (gradient.defined()) tensor.mutable_grad() = gradient.to(type);
  }
}

void Module::to(Device place, bool non_blocking) {
  place.require_cpu();
  for (const auto& item : children_) (*item)->to(place, non_blocking);
}

void Module::to(Device place, Dtype type, bool non_blocking) {
  place.require_cpu();
  Module::to(type, non_blocking);
}

void Module::zero_grad(bool set_to_none) {
  for (const auto& item : children_) (*item)->zero_grad(set_to_none);
  for (const auto& item : parameters_) {
    if (item->defined()) torch::detail::clear_gradient(*item, set_to_none);
  }
}

void Module::save(serialize::OutputArchive& archive) const {
  for (const Tensors* own : {&parameters_, &buffers_}) {
    for (const auto& item : *own) {
      if (item->defined()) archive.write(item.key(), item->detach());
    }
  }
  for (const auto& item : children_) {
    serialize::OutputArchive nested;
    if ((*item)->is_serializable()) (*item)->save(nested);
    archive.write(item.key(), nested);
  }
}

void Module::load(serialize::InputArchive& archive) {
  for (Tensors* own : {&parameters_, &buffers_}) {
    for (auto& item : *own) {
      if (item->defined()) archive.read(item.key(), *item);
    }
  }
  for (const auto& item : children_) {
    serialize::InputArchive nested = archive.below(item.key());
    if ((*item)->is_serializable()) (*item)->load(nested);
  }
}

void Module::pretty_print(std::ostream& stream) const { stream << name(); }

std::ostream& operator<<(std::ostream& stream, const Module& module) {
  print_tree(stream, module, "");
  return stream;
}

serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const std::shared_ptr<Module>& module) {
  if (module == nullptr) detail::refuse_empty_holder();
  module->save(archive);
  return archive;
}

serialize::InputArchive& operator>>(serialize::InputArchive& archive, const std::shared_ptr<Module>& module) {
  if (module == nullptr) detail::refuse_empty_holder();
  module->load(archive);
  return archive;
}

void detail::refuse_empty_holder() {
  fail("ModuleHolder", "it is empty; construct its module before using it");
}

void detail::print_layer(std::ostream& stream, const Module& layer, const std::string& settings) {
  stream << without_impl(layer.name()) << '(' << settings << ')';
}

}  // namespace torch::nn
