// A fresh engine, and a cell that is long enough for a plan of its own.
#pragma once

#include <string>

#include "eagre/eagre.hpp"

namespace testing {

/// Empties the plan cache, and sets the plan mode for the rest of the enclosing block.
class FreshPlans {
 public:
  explicit FreshPlans(eagre::PlanMode mode = eagre::PlanMode::Auto) {
    eagre::empty_cache();
    eagre::set_plan_mode(mode);
  }
  FreshPlans(const FreshPlans&) = delete;
  FreshPlans& operator=(const FreshPlans&) = delete;
  ~FreshPlans() { eagre::set_plan_mode(previous_); }

 private:
  eagre::PlanMode previous_ = eagre::get_plan_mode();
};

/// Eight calls of tanh, each of which saves its result.
inline eagre::Tensor tanh_chain(const std::string& name, eagre::Tensor x) {
  const eagre::CellGuard cell(name);
  for (int i = 0; i < 8; ++i) x = x.tanh();
  return x;
}

inline size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace testing
