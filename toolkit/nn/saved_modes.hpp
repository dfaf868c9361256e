#pragma once

#include <utility>
#include <vector>

#include "eagre/nn/module_base.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::nn {

/// When it ends, puts a module and each of its parts back in the mode that it had.
class SavedModes {
 public:
  explicit SavedModes(ModuleBase& module) {
    for (const auto& [name, part] : module.named_modules()) modes_.emplace_back(part, part->is_training());
  }
  SavedModes(const SavedModes&) = delete;
  SavedModes& operator=(const SavedModes&) = delete;
  // A parent comes before its children, whose modes it sets too.
  ~SavedModes() {
    for (const auto& [part, was_training] : modes_) part->train(was_training);
  }

 private:
  std::vector<std::pair<ModuleBase*, bool>> modes_;
};

}  // namespace eagre::nn
#pragma GCC visibility pop
