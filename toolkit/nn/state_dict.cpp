#include "eagre/state_dict.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "toolkit/nn/restoration.hpp"

namespace eagre {
namespace {

// Enough to show the pattern in faults of one kind.
constexpr size_t kMostFaultsShown = 10;

bool repeats_elements(const Tensor& tensor) {
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.stride(dim) == 0 && tensor.size(dim) > 1) return tensor.numel() > 0;
  }
  return false;
}

// The states give way first, since their memory may be what is lacking. Should a receiver refuse even its own
// state, the first failure is the one to report.
void undo(const std::vector<Restoration>& restorations, size_t begun) noexcept {
  for (const Restoration& restoration : restorations) restoration.state->clear();
  while (begun-- > 0) {
    try {
      restorations[begun].receiver->restore_state(restorations[begun].previous);
    } catch (...) {
      continue;
    }
  }
}

}  // namespace

std::string StateFaults::describe(const std::string& prefix) const {
  std::string lines;
  const auto list = [&](const std::vector<std::string>& faults, std::string_view note,
                        std::string_view kind) {
    const size_t shown = std::min(faults.size(), kMostFaultsShown);
    for (size_t i = 0; i < shown; ++i) lines += core::text("\n  ", prefix, faults[i], note);
    if (shown < faults.size()) lines += core::text("\n  and ", faults.size() - shown, " more ", kind);
  };
  list(missing_keys, ": missing", "missing");
  list(unexpected_keys, ": unexpected", "unexpected");
  list(invalid_entries, "", "invalid");
  return lines;
}

StateCheck::StateCheck(const StateDict& state, std::function<Tensor(const std::string&)> fetch)
    : state_(state), fetch_(std::move(fetch)) {}

bool StateCheck::has(const std::string& key) const { return state_.contains(key); }

Tensor StateCheck::value_of(const std::string& key) const { return fetch_ ? fetch_(key) : state_.at(key); }

bool StateCheck::fits(const std::string& key, IntArrayRef sizes, Dtype dtype) {
  expected_.insert(key);
  const auto entry = state_.find(key);
  if (entry == state_.end()) {
    faults_.missing_keys.push_back(key);
    return false;
  }
  const Tensor value = entry->second.defined() ? entry->second : value_of(key);
  const auto matches = [](int64_t wanted, int64_t size) { return wanted == -1 || wanted == size; };
  if (!value.defined()) {
    reject(key, "the tensor is undefined");
  } else if (!std::equal(sizes.begin(), sizes.end(), value.sizes().begin(), value.sizes().end(), matches)) {
    reject(key, core::text("expected shape ", sizes, ", got ", value.sizes()));
  } else if (value.is_floating_point() != is_floating_point(dtype) ||
             value.is_complex() != is_complex(dtype)) {
    reject(key, core::text("expected ", dtype, " values, got ", value.dtype()));
  } else {
    return true;
  }
  return false;
}

Tensor StateCheck::expect(const std::string& key, IntArrayRef sizes, Dtype dtype) {
  return fits(key, sizes, dtype) ? value_of(key) : Tensor();
}

void StateCheck::expect_in_place(const std::vector<std::string>& keys, const Tensor& target) {
  const bool is_given = std::ranges::any_of(keys, [&](const std::string& key) { return has(key); });
  const Dtype dtype = target.dtype();
  const std::string* first = nullptr;
  for (const std::string& key : keys) {
    if ((is_given && !has(key)) || !fits(key, target.sizes(), dtype)) continue;
    if (first == nullptr) {
      first = &key;
      if (repeats_elements(target))
        reject(key, "its elements share memory, so it cannot be loaded in place; clone() it first");
    } else if (!is_same_view(state_.at(key), state_.at(*first)) &&
               !value_of(key).to(dtype).allclose(value_of(*first).to(dtype), 0, 0, /*equal_nan=*/true)) {
      reject(key, "it is tied to " + *first + ", whose values differ");
    }
  }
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
  if (matches_nothing(faults, state.size()))
    fail("load_state_dict", "no key of the state matches, and nothing was changed:", faults.describe());
  if (strict ? !faults.empty() : !is_usable)
    fail("load_state_dict", "the state does not fit, and nothing was changed:", faults.describe());
  StateDict given = state;
  restore_all({{this, &given, state_dict()}});
  return faults;
}

void restore_all(const std::vector<Restoration>& restorations) {
  size_t begun = 0;
  try {
    for (const Restoration& restoration : restorations) {
      ++begun;
      restoration.receiver->restore_state(*restoration.state);
    }
  } catch (...) {
    undo(restorations, begun);
    throw;
  }
}

void Stateful::check_state(StateCheck& check) const {
  for (const auto& [key, value] : state_view()) check.expect(key, value.sizes(), value.dtype());
}

}  // namespace eagre
