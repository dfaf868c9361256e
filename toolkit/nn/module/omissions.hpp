// Finds the parts that a module holds by value and does not list.
#pragma once

#include <set>

#include "eagre/nn/module_base.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::nn {

/// The tensors and modes that some `members()` reach, those that are left out on purpose included. A copy of
/// a part shares both with it, and so needs no listing of its own.
class Reach {
 public:
  void add(const ModuleBase& module);
  void add(const Tensor& tensor);

  bool has(const Tensor& tensor) const;
  bool has_mode_of(const ModuleBase& module) const;

 private:
  std::set<const ModuleBase*> modules_;
  std::set<const detail::ModuleSwitches*> modes_;
  std::set<uint64_t> tensors_;
};

/// `all_members`, once it is known that no module among them holds a part with state that they do not reach.
Members checked_members(const ModuleBase& root);

/// Throws the error of an `owner` that `does` something with a `part` that it does not list.
[[noreturn]] void refuse_omission(const ModuleBase& owner, std::string_view does, const std::string& part);

/// Such as "Linear(in_features=2, out_features=3)".
std::string describe(const ModuleBase& module);
std::string describe(const Tensor& parameter);

}  // namespace eagre::nn
#pragma GCC visibility pop
