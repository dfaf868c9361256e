#include "eagre/nn/module_base.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/jit.hpp"
#include "toolkit/nn/module/access.hpp"
#include "toolkit/nn/module/omissions.hpp"
#include "toolkit/nn/module/residents.hpp"
#include "toolkit/nn/module/tree.hpp"
#include "toolkit/nn/restoration.hpp"

namespace eagre::nn {
namespace {

using Kind = Member::Kind;

// One tensor, and every member that holds it.
using Tie = std::vector<Member>;

// What the program is given when it takes charge of `module`.
Members managed_members(const ModuleBase& module) {
  Members members = checked_members(module);
  note_managed(module);
  return members;
}

std::vector<Tie> ties_of(const ModuleBase& module, std::initializer_list<Kind> kinds) {
  std::vector<Tie> ties;
  std::map<uint64_t, size_t> positions;
  for (Member& member : managed_members(module)) {
    if (std::find(kinds.begin(), kinds.end(), member.kind) == kinds.end()) continue;
    const auto [position, is_new] =
        positions.try_emplace(eagre::detail::identity_of(*member.tensor), ties.size());
    if (is_new) ties.emplace_back();
    ties[position->second].push_back(std::move(member));
  }
  return ties;
}

std::vector<Tie> saved_ties(const ModuleBase& module) {
  return ties_of(module, {Kind::Parameter, Kind::Buffer});
}

Named<Tensor> first_names(const std::vector<Tie>& ties) {
  Named<Tensor> named;
  named.reserve(ties.size());
  for (const Tie& tie : ties) named.emplace_back(tie[0].name, *tie[0].tensor);
  return named;
}

std::vector<Tensor> without_names(const Named<Tensor>& named) {
  std::vector<Tensor> tensors;
  tensors.reserve(named.size());
  for (const auto& entry : named) tensors.push_back(entry.second);
  return tensors;
}

void drop_gradients(TensorList parameters) {
  for (const Tensor& parameter : parameters) {
    if (parameter.grad().defined()) parameter.mutable_grad() = Tensor();
  }
}

void apply_upwards(ModuleBase& module, const std::function<void(ModuleBase&)>& visit) {
  for (const Member& member : own_members(module)) {
    if (member.module != nullptr) apply_upwards(*member.module, visit);
  }
  visit(module);
}

}  // namespace

ModuleBase::ModuleBase() : switches_(std::make_shared<detail::ModuleSwitches>()) { move_in(*this); }

ModuleBase::ModuleBase(const ModuleBase& other) noexcept : Stateful(other), switches_(other.switches_) {
  move_in(*this);
}

ModuleBase::~ModuleBase() { move_out(*this); }

ModuleBase& ModuleBase::operator=(const ModuleBase& other) noexcept {
  if (this == &other) return *this;
  switches_ = other.switches_;
  note_new_children();
  return *this;
}

Named<Tensor> ModuleBase::named_parameters() const { return first_names(ties_of(*this, {Kind::Parameter})); }
std::vector<Tensor> ModuleBase::parameters() const { return without_names(named_parameters()); }

Named<Tensor> ModuleBase::named_buffers() const {
  return first_names(ties_of(*this, {Kind::Buffer, Kind::UnsavedBuffer}));
}
std::vector<Tensor> ModuleBase::buffers() const { return without_names(named_buffers()); }

Named<ModuleBase*> ModuleBase::named_modules() {
  Named<ModuleBase*> modules = {{"", this}};
  for (const Member& member : managed_members(*this)) {
    if (member.module != nullptr) modules.emplace_back(member.name, member.module);
  }
  return modules;
}

void ModuleBase::apply(const std::function<void(ModuleBase&)>& visit) {
  checked_members(*this);
  apply_upwards(*this, visit);
}

void ModuleBase::train(bool on) {
  for (const auto& [name, module] : named_modules()) module->switches_->is_training = on;
}

void ModuleBase::requires_grad_(bool required) const {
  if (!required) drop_gradients(parameters());
  for (const Tensor& parameter : parameters()) parameter.requires_grad_(required);
}

void ModuleBase::zero_grad() const {
  if (eagre::detail::is_making_graph())
    fail(type_name(), "zero_grad() would run only while it is traced; call it outside jit");
  drop_gradients(parameters());
}

void ModuleBase::to(Dtype dtype) const {
  if (!is_floating_point(dtype)) fail("to", "a module converts only to a floating-point dtype, got ", dtype);
  const NoGradGuard no_grad;
  for (const Tie& tie : ties_of(*this, {Kind::Parameter, Kind::Buffer, Kind::UnsavedBuffer})) {
    const Tensor& tensor = *tie[0].tensor;
    const Dtype wanted = tensor.is_complex() ? complex_type_of(dtype) : dtype;
    if (!tensor.is_inexact() || tensor.dtype() == wanted) continue;
    const Tensor gradient = tensor.grad();
    tensor.set_data(tensor.to(wanted));
    if (gradient.defined()) tensor.mutable_grad() = gradient.to(wanted);
  }
}

StateDict ModuleBase::state_view() const {
  StateDict state;
  for (const Tie& tie : saved_ties(*this)) {
    for (const Member& member : tie) {
      if (!state.emplace(member.name, member.tensor->detach()).second)
        fail(type_name(), "two members have the key '", member.name, "'");
    }
  }
  return state;
}

void ModuleBase::check_state(StateCheck& check) const {
  for (const Tie& tie : saved_ties(*this)) {
    std::vector<std::string> keys(tie.size());
    std::ranges::transform(tie, keys.begin(), &Member::name);
    check.expect_in_place(keys, *tie[0].tensor);
  }
}

void ModuleBase::restore_state(const StateDict& state) {
  const NoGradGuard no_grad;
  for (const Tie& tie : saved_ties(*this)) {
    const auto given = std::find_if(tie.begin(), tie.end(),
                                    [&](const Member& member) { return state.contains(member.name); });
    if (given != tie.end()) load_in_place(*given->tensor, state.at(given->name));
  }
}

}  // namespace eagre::nn
