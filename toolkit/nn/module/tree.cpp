#include "toolkit/nn/module/tree.hpp"

#include <algorithm>

#include "core/failure.hpp"

namespace eagre::nn {
namespace {

// Far beyond any real model, and far below what the stack holds.
constexpr int kDeepestNesting = 200;

bool is_absent(const Member& member) {
  return member.kind == Member::Kind::LeftOut ||
         (member.module == nullptr && (member.tensor == nullptr || !member.tensor->defined()));
}

void append_members(const ModuleBase& module, const std::string& prefix, int depth, Members& all) {
  if (depth > kDeepestNesting) fail(module.type_name(), "members() leads back to the module itself");
  for (Member& member : own_members(module)) {
    member.name.insert(0, prefix);
    all.push_back(member);
    if (member.module != nullptr) append_members(*member.module, member.name + ".", depth + 1, all);
  }
}

}  // namespace

Members declared_members(const ModuleBase& module) {
  // Listing changes nothing. `members()` is not const only so that one list serves readers and writers.
  return const_cast<ModuleBase&>(module).members();
}

Members own_members(const ModuleBase& module) {
  Members members = declared_members(module);
  std::erase_if(members, is_absent);
  std::set<std::string_view> names;
  for (const Member& member : members) {
    if (member.name.empty()) fail(module.type_name(), "members() lists a member without a name");
    if (!names.insert(member.name).second)
      fail(module.type_name(), "members() lists '", member.name, "' twice");
    if (member.kind == Member::Kind::Buffer && member.tensor->requires_grad() && member.tensor->is_leaf()) {
      fail(module.type_name(), "'", member.name,
           "' requires a gradient but is a plain Tensor, which makes it a buffer; declare it as "
           "nn::Parameter");
    }
  }
  std::stable_partition(members.begin(), members.end(),
                        [](const Member& member) { return member.module == nullptr; });
  return members;
}

Members all_members(const ModuleBase& module) {
  Members all;
  append_members(module, "", 0, all);
  return all;
}

}  // namespace eagre::nn
