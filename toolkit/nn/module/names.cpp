// How modules are named, in cells and in print.
#include <cxxabi.h>

#include <cstdlib>
#include <mutex>
#include <ostream>
#include <typeinfo>

#include "core/failure.hpp"
#include "eagre/nn/module_call.hpp"
#include "toolkit/nn/module/access.hpp"
#include "toolkit/nn/module/tree.hpp"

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

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return unqualified(readable ? readable.get() : type.name());
}

void name_children(const ModuleBase& module, const std::string& prefix) {
  for (const Member& member : own_members(module)) {
    if (member.module == nullptr) continue;
    ModuleAccess::place(*member.module).name = lasting_copy(prefix + member.name);
    if (ModuleAccess::is_list(*member.module)) name_children(*member.module, prefix + member.name + ".");
  }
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

std::string ModuleBase::type_name() const { return name_of(typeid(*this)); }

void detail::refuse_other_class(const ModuleBase& module, const std::type_info& self) {
  const std::string own = name_of(typeid(module)), other = name_of(self);
  fail(own, "its base is nn::Module<", other, ">, so it would run the forward of ", other,
       ". Derive it from nn::Module<", own, ">; to extend ", other, ", hold one as a member");
}

void assign_names(const ModuleBase& module) {
  std::atomic<const std::string*>& name = ModuleAccess::place(module).name;
  const std::string* unnamed = nullptr;
  if (name == nullptr) name.compare_exchange_strong(unnamed, lasting_copy(module.type_name()));
  name_children(module, "");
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
