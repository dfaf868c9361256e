// Turns a copy of a module, which shares everything with its original, into a clone.
#include "core/failure.hpp"
#include "eagre/jit.hpp"
#include "toolkit/nn/module/access.hpp"
#include "toolkit/nn/module/omissions.hpp"
#include "toolkit/nn/module/residents.hpp"
#include "toolkit/nn/module/tree.hpp"

namespace eagre::nn {
namespace {

using detail::ModuleSwitches;
using eagre::detail::identity_of;

// The unlisted copies of parts, such as a function's captures, which have to follow the parts themselves.
Members copies_within(const Members& listed) {
  std::set<const void*> seen;
  for (const Member& member : listed) seen.insert(address_of(member));
  Members copies;
  for (const Member& owner : listed) {
    if (owner.module == nullptr) continue;
    for (const Resident& resident : residents_of(*owner.module)) {
      if (!seen.insert(resident.address()).second) continue;
      if (resident.module == nullptr) {
        copies.emplace_back("", *resident.parameter);
      } else {
        copies.emplace_back("", *resident.module);
        for (Member& member : all_members(*resident.module)) copies.push_back(std::move(member));
      }
    }
  }
  return copies;
}

std::shared_ptr<ModuleSwitches> clone_of(const ModuleSwitches& switches) {
  auto own = std::make_shared<ModuleSwitches>();
  own->is_training = switches.is_training.load();
  own->hooks = switches.hooks;
  return own;
}

}  // namespace

void ModuleBase::unshare_from(const ModuleBase& original) {
  std::set<const void*> originals;
  for (const Member& member : checked_members(original)) originals.insert(address_of(member));
  Members members = checked_members(*this);
  members.emplace_back("", *this);

  std::map<uint64_t, Tensor> tensors;
  std::map<std::shared_ptr<ModuleSwitches>, std::shared_ptr<ModuleSwitches>> switches;
  for (const Member& member : members) {
    if (originals.contains(address_of(member))) {
      if (member.module != nullptr && !member.module->depends_on_mode()) continue;
      fail("clone", "'", member.name, "' is held through a pointer or a reference; hold it by value");
    }
    if (member.module != nullptr) {
      switches.emplace(member.module->switches_, clone_of(*member.module->switches_));
    } else if (Tensor& own = tensors[identity_of(*member.tensor)]; !own.defined()) {
      const Tensor& shared = *member.tensor;
      own = shared.detach().clone().requires_grad_(shared.requires_grad() && shared.is_leaf());
    }
  }

  for (Member& copy : copies_within(members)) members.push_back(std::move(copy));
  for (const Member& member : members) {
    if (originals.contains(address_of(member))) continue;
    if (member.module == nullptr) {
      if (const auto own = tensors.find(identity_of(*member.tensor)); own != tensors.end())
        *member.tensor = own->second;
    } else if (const auto own = switches.find(member.module->switches_); own != switches.end()) {
      member.module->switches_ = own->second;
    }
  }
}

}  // namespace eagre::nn
