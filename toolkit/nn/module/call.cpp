// A part that lies outside its owner's bytes, in a vector, behind a pointer or in a function's reference,
// shows itself only when it is used. So each call makes sure that something lists the module that it runs,
// and a module's first call also the parameters that it reads.
#include "eagre/nn/module_call.hpp"

#include <algorithm>

#include "eagre/nn/container.hpp"
#include "ops/watcher.hpp"
#include "toolkit/nn/module/access.hpp"
#include "toolkit/nn/module/omissions.hpp"
#include "toolkit/nn/module/residents.hpp"
#include "toolkit/nn/module/tree.hpp"

namespace eagre::nn {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const detail::ModuleCall* innermost_call = nullptr;

bool is_live(const std::shared_ptr<HookEntry>& entry) { return entry->hook != nullptr; }

bool is_parameter(const Member& member) { return member.kind == Member::Kind::Parameter; }

}  // namespace

bool ModuleBase::is_training() const {
  const detail::ModuleCall* const call = innermost_call;
  if (call != nullptr && call->doubted_ != nullptr && &call->module_ == this) [[unlikely]]
    call->doubted_->require_listed(*this, /*reads_mode=*/true);
  return switches_->is_training;
}

namespace detail {

class __attribute__((visibility("hidden"))) ModuleCall::ParameterWatcher final : ops::Watcher {
 public:
  ParameterWatcher(const ModuleCall& call, const Slots& given) : call_(call) {
    known_.add(call.module_);
    for (const Tensor* argument : given) known_.add(*argument);
  }

 private:
  void before_read(const Tensor& tensor, ops::Reading reading) override {
    if (reading != ops::Reading::Differentiable || !tensor.requires_grad() || !tensor.is_leaf() ||
        known_.has(tensor))
      return;
    for (const ModuleCall* inner = innermost_call; inner != call_.caller_; inner = inner->caller_) {
      if (inner->trust_ == Trust::All) return;
    }
    for (const ModuleCall* call = innermost_call; call != nullptr; call = call->caller_)
      known_.add(call->module_);
    if (!known_.has(tensor) && is_unlisted_parameter(tensor)) {
      for (const ModuleCall* inner = innermost_call; inner != call_.caller_; inner = inner->caller_)
        ModuleAccess::place(inner->module_).is_prepared = false;
      refuse_omission(call_.module_, "reads", describe(tensor));
    }
    known_.add(tensor);
  }

  const ModuleCall& call_;
  Reach known_;
};

ModuleCall::ModuleCall(const ModuleBase& module, SourceLine place, bool takes_only_data)
    : module_(module),
      caller_(innermost_call),
      is_first_(!ModuleAccess::place(module).is_prepared),
      has_hooks_(std::ranges::any_of(ModuleAccess::switches(module)->hooks, is_live)),
      trust_(takes_only_data && !has_hooks_ ? Trust::Managed : Trust::All),
      cell_(prepare(), place) {
  innermost_call = this;
}

ModuleCall::~ModuleCall() { innermost_call = caller_; }

void ModuleCall::watch_parameters(const Slots& given) {
  watcher_ = std::make_unique<ParameterWatcher>(*this, given);
}

bool ModuleCall::must_list(const ModuleBase& callee) const {
  if (trust_ == Trust::None) return true;
  return ModuleAccess::place(callee).standing == Standing::Unknown &&
         (trust_ == Trust::Managed || lies_within(module_, &callee));
}

// Returns the name of the cell. After a module's first call, this only reads a few flags.
std::string_view ModuleCall::prepare() {
  ModulePlace& place = ModuleAccess::place(module_);
  if (caller_ != nullptr && caller_->trust_ != Trust::All && place.standing != Standing::Managed)
    doubted_ = caller_->doubted_;
  if (caller_ != nullptr && caller_->must_list(module_)) [[unlikely]] {
    // A module without parameters does no harm until it reads its mode.
    if (std::ranges::any_of(all_members(module_), is_parameter)) {
      require_listed(module_, /*reads_mode=*/false);
    } else if (doubted_ == nullptr) {
      doubted_ = this;
    }
  }
  if (is_first_) [[unlikely]] {
    checked_members(module_);
    assign_names(module_);
    // A `Lambda` cannot list anything, so whatever it calls has to be listed around it.
    if (trust_ == Trust::Managed && typeid(module_) == typeid(Lambda)) trust_ = Trust::None;
    place.is_prepared = true;
  }
  return *place.name;
}

// `user` is this call's module, or one that runs within it.
void ModuleCall::require_listed(const ModuleBase& user, bool reads_mode) const {
  const Members members = all_members(user);
  Reach reach;
  const auto is_missed = [&](const Member& member) {
    return is_parameter(member) && !reach.has(*member.tensor);
  };
  const auto is_listed = [](const ModuleBase& module) {
    return ModuleAccess::place(module).standing == Standing::Listed;
  };
  for (const ModuleCall* call = caller_; call != nullptr; call = call->caller_) {
    reach.add(call->module_);
    if (reads_mode ? reach.has_mode_of(user) : std::ranges::none_of(members, is_missed))
      return note_managed(module_);
    // Only a part of some model is running, and the rest of that model is out of sight.
    if (call->caller_ == nullptr && is_listed(call->module_) && is_listed(module_)) return;
  }
  ModuleAccess::place(caller_->module_).is_prepared = false;
  refuse_omission(caller_->module_, "calls", describe(user));
}

}  // namespace detail
}  // namespace eagre::nn
