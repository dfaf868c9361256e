#include "conformance/op_table.hpp"

#include <sstream>

namespace conformance {

void OpTable::insert(std::string_view name, std::string_view parameters, Call function) {
  Binding binding{.call = function};
  std::istringstream words{std::string(parameters)};
  for (std::string word; words >> word;) binding.parameters.push_back(word);
  bindings_[std::string(name)].push_back(std::move(binding));
}

Results OpTable::call(const std::string& name, const Value& arguments, Scope& scope) const {
  const auto found = bindings_.find(name);
  if (found == bindings_.end()) throw BadCase("unknown op");

  std::string objection = "wrong number of arguments";
  for (const Binding& binding : found->second) {
    if (binding.parameters.size() != arguments.keys().size()) continue;
    // Arguments are read before the function starts, so a binding that objects has done nothing.
    try {
      Arguments ordered;
      for (const std::string& parameter : binding.parameters)
        ordered.emplace_back(arguments[parameter], scope);
      return binding.call(ordered);
    } catch (const BadCase& error) {
      objection = error.what();
    }
  }
  throw BadCase("unknown option: " + objection);
}

}  // namespace conformance
