#include "eagre/nn/container.hpp"

#include "core/failure.hpp"
#include "eagre/nn/collection.hpp"
#include "toolkit/nn/module/tree.hpp"

namespace eagre::nn {

size_t detail::checked_position(int64_t index, size_t size) {
  const auto count = static_cast<int64_t>(size);
  if (index < -count || index >= count) fail("operator[]", "there is no module ", index, " among ", count);
  return static_cast<size_t>(index < 0 ? index + count : index);
}

void detail::check_key(const ModuleBase& owner, const std::string& key) {
  if (key.empty() || key.find('.') != std::string::npos)
    fail(owner.type_name(), "expected a key that is not empty and has no dot, got '", key, "'");
}

void detail::refuse_missing_key(const ModuleBase& owner, std::string_view key) {
  std::string keys;
  for (const Member& member : declared_members(owner))
    keys += core::text(keys.empty() ? "" : ", ", member.name);
  fail(owner.type_name(), "there is no key '", key, "' among {", keys, "}");
}

ParameterDict::ParameterDict(std::initializer_list<Entry> entries) {
  for (const auto& [key, parameter] : entries) insert(key, parameter);
}

ParameterList::ParameterList(std::initializer_list<Parameter> parameters) {
  for (const Parameter& parameter : parameters) push_back(parameter);
}

Tensor Sequential::forward(const Tensor& input) const {
  Tensor value = input;
  for (const AnyModule& layer : *this) value = layer({value, SourceLine()});
  return value;
}

}  // namespace eagre::nn
