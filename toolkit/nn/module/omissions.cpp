#include "toolkit/nn/module/omissions.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/jit.hpp"
#include "eagre/nn/container.hpp"
#include "toolkit/nn/module/access.hpp"
#include "toolkit/nn/module/residents.hpp"
#include "toolkit/nn/module/tree.hpp"

namespace eagre::nn {
namespace {

// What training, saving and `eval()` would miss without `resident`: tensors, and modules whose mode matters.
Members state_of(const Resident& resident) {
  if (resident.module == nullptr)
    return resident.parameter->defined() ? Members{{"", *resident.parameter}} : Members();
  Members state = all_members(*resident.module);
  state.emplace_back("", *resident.module);
  std::erase_if(state, [](const Member& member) {
    return member.module != nullptr && !ModuleAccess::depends_on_mode(*member.module);
  });
  return state;
}

// A field has no name at run time, so it is told by what it is, by its neighbour, and by the likely slip.
std::string describe_field(const ModuleBase& owner, const Resident& omitted) {
  std::string text = omitted.module != nullptr ? describe(*omitted.module) : describe(*omitted.parameter);
  std::map<const void*, std::string> fields;
  std::string repeats;
  for (const Member& member : declared_members(owner)) {
    if (!lies_within(owner, address_of(member))) continue;
    const auto [field, is_new] = fields.emplace(address_of(member), member.name);
    if (!is_new) repeats += core::text(" ('", field->second, "' and '", member.name, "' list the same part)");
  }
  if (fields.empty()) return text;
  const auto next = fields.upper_bound(omitted.address());
  return next == fields.begin()
             ? core::text(text, ", declared before '", next->second, "'", repeats)
             : core::text(text, ", declared after '", std::prev(next)->second, "'", repeats);
}

// `std::vector<Block>(6, block)` reads as six blocks, and is one block six times.
void refuse_filled_vector(const ModuleBase& owner) {
  if (ModuleAccess::is_list(owner) || dynamic_cast<const Sequential*>(&owner) != nullptr) return;
  const Members members = own_members(owner);
  const auto repeated = std::ranges::adjacent_find(members, [&](const Member& first, const Member& second) {
    if (first.module == nullptr || lies_within(owner, first.module) ||
        ModuleAccess::switches(*first.module) != ModuleAccess::switches(*second.module))
      return false;
    const std::span<const std::byte> bytes = ModuleAccess::own_bytes(*first.module);
    return bytes.data() + bytes.size() == ModuleAccess::own_bytes(*second.module).data() &&
           std::ranges::equal(first.module->parameters(), second.module->parameters(), &Tensor::is_same) &&
           !first.module->parameters().empty();
  });
  if (repeated == members.end()) return;
  fail(owner.type_name(), "'", repeated[0].name, "' and '", repeated[1].name,
       "' are copies of one module, and so share their weights. Construct each, as "
       "nn::ModuleList<Block>(count, ",
       "arguments...) does; to share on purpose, push the copies into an nn::ModuleList");
}

void check_residents(const ModuleBase& owner, const ModuleBase& root, std::optional<Reach>& reach) {
  const auto is_reached = [&](const Member& part) {
    if (!reach) reach.emplace().add(root);
    return part.module != nullptr ? reach->has_mode_of(*part.module) : reach->has(*part.tensor);
  };
  for (const Resident& resident : residents_of(owner)) {
    if (resident.is_listed) continue;
    const Members state = state_of(resident);
    if (!std::ranges::all_of(state, is_reached))
      refuse_omission(owner, "holds", describe_field(owner, resident));
    // It may be listed far above its owner, where a later check of the owner alone would not look.
    if (!state.empty()) note_listed(resident);
  }
}

}  // namespace

void Reach::add(const ModuleBase& module) {
  if (!modules_.insert(&module).second) return;
  modes_.insert(ModuleAccess::switches(module).get());
  for (const Member& member : declared_members(module)) {
    if (member.module != nullptr) add(*member.module);
    if (member.tensor != nullptr) add(*member.tensor);
  }
}

void Reach::add(const Tensor& tensor) { tensors_.insert(eagre::detail::identity_of(tensor)); }

bool Reach::has(const Tensor& tensor) const { return tensors_.contains(eagre::detail::identity_of(tensor)); }

bool Reach::has_mode_of(const ModuleBase& module) const {
  return modes_.contains(ModuleAccess::switches(module).get());
}

Members checked_members(const ModuleBase& root) {
  Members members = all_members(root);
  std::vector<const ModuleBase*> owners = {&root};
  for (const Member& member : members) {
    if (member.module == nullptr) continue;
    ModuleAccess::place(*member.module).standing = Standing::Listed;
    owners.push_back(member.module);
  }
  // Children go first, so that an error names the innermost owner.
  std::optional<Reach> reach;
  for (auto owner = owners.rbegin(); owner != owners.rend(); ++owner) {
    if (!ModuleAccess::place(**owner).is_prepared) refuse_filled_vector(**owner);
    check_residents(**owner, root, reach);
  }
  return members;
}

void refuse_omission(const ModuleBase& owner, std::string_view does, const std::string& part) {
  constexpr std::string_view kLoss = ", which would not be trained, saved or switched by eval()";
  if (dynamic_cast<const Lambda*>(&owner) != nullptr) {
    fail("Lambda", "the function ", does, " ", part, kLoss,
         ". Make that a layer of the Sequential, or write the function as a module that lists it in "
         "members()");
  }
  fail(owner.type_name(), "the module ", does, " ", part, kLoss,
       R"(. List that in members(), or leave it out on purpose: {"name", part, nn::kLeftOut})");
}

std::string describe(const ModuleBase& module) {
  return module.type_name() + "(" + module.extra_repr() + ")";
}

std::string describe(const Tensor& parameter) {
  return core::text("a Parameter of shape ", parameter.sizes());
}

}  // namespace eagre::nn
