#include "eagre/state_dict.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"

namespace eagre {

std::string StateFaults::describe(const std::string& prefix) const {
  std::string lines;
  for (const std::string& key : missing_keys) lines += core::text("\n  ", prefix, key, ": missing");
  for (const std::string& key : unexpected_keys) lines += core::text("\n  ", prefix, key, ": unexpected");
  for (const std::string& entry : invalid_entries) lines += core::text("\n  ", prefix, entry);
  return lines;
}

Tensor StateCheck::expect(const std::string& key, IntArrayRef sizes, Dtype dtype) {
  expected_.insert(key);
  const auto entry = state_.find(key);
  if (entry == state_.end() || !entry->second.defined()) {
    if (entry == state_.end()) faults_.missing_keys.push_back(key);
    if (entry != state_.end()) reject(key, "the tensor is undefined");
    return {};
  }
  const Tensor& value = entry->second;
  const auto fits = [](int64_t wanted, int64_t size) { return wanted == -1 || wanted == size; };
  if (!std::equal(sizes.begin(), sizes.end(), value.sizes().begin(), value.sizes().end(), fits)) {
    reject(key, core::text("expected shape ", sizes, ", got ", value.sizes()));
    return {};
  }
  if (value.is_floating_point() != is_floating_point(dtype)) {
    reject(key, core::text("expected ", dtype, " values, got ", value.dtype()));
    return {};
  }
  return value;
}

std::optional<int64_t> StateCheck::expect_count(const std::string& key, int64_t largest) {
  const Tensor value = expect(key, {}, kInt64);
  if (!value.defined()) return {};
  const auto count = value.item<int64_t>();
  if (count >= 0 && count <= largest) return count;
  reject(key, core::text("expected a count from 0 to ", largest, ", got ", count));
  return {};
}

void StateCheck::reject(const std::string& key, const std::string& reason) {
  faults_.invalid_entries.push_back(key + ": " + reason);
}

StateFaults StateCheck::faults() const {
  StateFaults all = faults_;
  for (const auto& entry : state_) {
    if (!expected_.contains(entry.first)) all.unexpected_keys.push_back(entry.first);
  }
  return all;
}

StateDict Stateful::state_dict() const {
  StateDict state = state_view();
  for (auto& entry : state) entry.second = entry.second.detach().clone();
  return state;
}

StateFaults Stateful::load_state_dict(const StateDict& state, bool strict) {
  const NoGradGuard no_grad;
  StateCheck check(state);
  check_state(check);
  StateFaults faults = check.faults();
  const bool is_usable =
      faults.invalid_entries.empty() && (faults.missing_keys.empty() || accepts_partial_state());
  if (strict ? !faults.empty() : !is_usable)
    fail("load_state_dict", "the state does not fit, and nothing was changed:", faults.describe());
  restore_state(state);
  return faults;
}

void Stateful::check_state(StateCheck& check) const {
  for (const auto& [key, value] : state_view()) check.expect(key, value.sizes(), value.dtype());
}

}  // namespace eagre
