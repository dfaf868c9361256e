// How modules are named, in cells and in print.
#include <cxxabi.h>

#include <cstdlib>
#include <mutex>
#include <ostream>
#include <typeinfo>

#include "core/failure.hpp"
#include "toolkit/nn/module_tree.hpp"

namespace eagre::nn {
namespace {

// A lasting copy of each distinct name lets a module hold its own in one atomic pointer. The table is never
// destroyed, so that a module in a static variable can be called to the end.
const std::string* lasting_copy(std::string name) {
  struct Table {
    std::mutex mutex;
    std::set<std::string> names;
  };
  static auto* const table = new Table;
  const std::scoped_lock lock(table->mutex);
  return &*table->names.insert(std::move(name)).first;
}

// "ns::Outer<a::B>::Net<int>" gives "Net".
std::string unqualified(std::string_view type) {
  std::string name;
  int depth = 0;
  for (const char letter : type) {
    if (letter == '<') ++depth;
    if (depth == 0) name += letter;
    if (depth == 0 && letter == ':') name.clear();
    if (letter == '>') --depth;
  }
  return name;
}

std::string tree_text(const ModuleBase& module, const std::string& indent) {
  std::string text = module.type_name() + "(" + module.extra_repr();
  const size_t leaf_length = text.size();
  const std::string inner = indent + "  ";
  for (const Member& member : own_members(module)) {
    if (member.module != nullptr)
      text += core::text("\n", inner, "(", member.name, "): ", tree_text(*member.module, inner));
  }
  return text + (text.size() == leaf_length ? ")" : "\n" + indent + ")");
}

}  // namespace

std::string ModuleBase::type_name() const {
  const char* const mangled = typeid(*this).name();
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return unqualified(readable ? readable.get() : mangled);
}

void ModuleBase::name_children(const std::string& prefix) const {
  for (const Member& member : own_members(*this)) {
    if (member.module == nullptr) continue;
    member.module->name_ = lasting_copy(prefix + member.name);
    if (member.module->is_list()) member.module->name_children(prefix + member.name + ".");
  }
}

void ModuleBase::assign_names() const {
  const std::string* unnamed = nullptr;
  if (name_ == nullptr) name_.compare_exchange_strong(unnamed, lasting_copy(type_name()));
  name_children("");
  has_named_children_ = true;
}

std::string to_string(const ModuleBase& module) {
  int64_t total = 0, trainable = 0;
  for (const Tensor& parameter : module.parameters()) {
    total += parameter.numel();
    if (parameter.requires_grad()) trainable += parameter.numel();
  }
  return core::text(tree_text(module, ""), "\n", total, " parameters, ", trainable, " trainable");
}

std::ostream& operator<<(std::ostream& stream, const ModuleBase& module) {
  return stream << to_string(module);
}

}  // namespace eagre::nn
