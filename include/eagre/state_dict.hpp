// The state of modules, optimisers, schedules and loaders, as named tensors that files can hold.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre {

/// Tensors by name. A plain number is a 0-d tensor.
using StateDict = std::map<std::string, Tensor>;

/// What is wrong with a state that is about to be loaded.
struct StateFaults {
  std::vector<std::string> missing_keys;
  std::vector<std::string> unexpected_keys;
  std::vector<std::string> invalid_entries;  ///< Each is a key and what is wrong with its value.

  bool empty() const { return missing_keys.empty() && unexpected_keys.empty() && invalid_entries.empty(); }
  /// One indented line for each fault, with `prefix` before its key. A long list is cut short.
  std::string describe(const std::string& prefix = {}) const;
};

/// Compares a state with what its receiver expects, and collects every fault.
class StateCheck {
 public:
  /// With a `fetch`, the entries need only have the right shapes and dtypes, and it gives the values of a
  /// key.
  explicit StateCheck(const StateDict& state, std::function<Tensor(const std::string&)> fetch = {});

  bool has(const std::string& key) const;
  /// The entry, if it has these sizes, of which -1 matches any, and holds floats just if `dtype` does.
  /// Otherwise notes the fault and returns an undefined tensor.
  Tensor expect(const std::string& key, IntArrayRef sizes, Dtype dtype);
  /// Expects values to copy into `target` under any of `keys`. Those that are given must agree.
  void expect_in_place(const std::vector<std::string>& keys, const Tensor& target);
  /// The entry, if it is a whole number from 0 to `largest`.
  std::optional<int64_t> expect_count(const std::string& key, int64_t largest = INT64_MAX - 1);
  /// Notes a fault in the value of an entry.
  void reject(const std::string& key, const std::string& reason);

  /// The faults so far. Every entry that was not asked for is unexpected.
  StateFaults faults() const;

 private:
  bool fits(const std::string& key, IntArrayRef sizes, Dtype dtype);
  Tensor value_of(const std::string& key) const;

  const StateDict& state_;
  std::function<Tensor(const std::string&)> fetch_;
  std::set<std::string> expected_;
  StateFaults faults_;
};

/// Anything that a checkpoint can hold. Loading checks first and writes second. If writing fails, the
/// previous state is restored, so a failure changes nothing.
class Stateful {
 public:
  virtual ~Stateful() = default;

  /// A snapshot, which later training does not change.
  StateDict state_dict() const;
  /// Copies `state` in, or throws an `Error` that lists the bad keys. Unless `strict`, missing and
  /// unexpected keys are returned instead, if the receiver can do without them and some key matches.
  StateFaults load_state_dict(const StateDict& state, bool strict = true);

  /// The state without a copy: its tensors may share memory with the live ones.
  virtual StateDict state_view() const = 0;
  /// By default, expects the keys and shapes of `state_view()`.
  virtual void check_state(StateCheck& check) const;
  /// Copies in a state that has passed `check_state`.
  virtual void restore_state(const StateDict& state) = 0;

 protected:
  Stateful() = default;
  Stateful(const Stateful&) = default;
  Stateful& operator=(const Stateful&) = default;

  /// Whether `restore_state` takes a state from which keys are missing.
  virtual bool accepts_partial_state() const { return false; }
};

}  // namespace eagre
