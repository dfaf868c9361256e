#include "eagre/io/checkpoint.hpp"

#include <utility>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/io/safetensors.hpp"
#include "eagre/ops/creation.hpp"
#include "eagre/runtime.hpp"

namespace eagre::io {
namespace {

constexpr const char* kVersionKey = "eagre_checkpoint_version";

template <class T>
class SavedNumber final : public Stateful {
 public:
  explicit SavedNumber(T& number) : number_(number) {}
  StateDict state_view() const override { return {{"value", scalar_tensor(number_, dtype_of<T>())}}; }
  void check_state(StateCheck& check) const override {
    const Tensor value = check.expect("value", {}, dtype_of<T>());
    if constexpr (std::is_integral_v<T>) {
      if (value.defined() && !std::in_range<T>(value.item<int64_t>()))
        check.reject("value", core::text(value.item<int64_t>(), " does not fit ", dtype_of<T>()));
    }
  }
  void restore_state(const StateDict& state) override { number_ = state.at("value").item<T>(); }

 private:
  T& number_;
};

template <class T>
std::shared_ptr<Stateful> saved_number(T& number) {
  return std::make_shared<SavedNumber<T>>(number);
}

// Refers to the variable rather than to its memory, since a program may rebind it between saves.
class SavedTensor final : public Stateful {
 public:
  explicit SavedTensor(Tensor& tensor) : tensor_(tensor) {}
  StateDict state_view() const override {
    if (!tensor_.defined())
      fail("Checkpoint", "a part is an undefined tensor; give it its shape and dtype first");
    return {{"value", tensor_.detach()}};
  }
  void check_state(StateCheck& check) const override {
    Stateful::check_state(check);
    for (int64_t dim = 0; dim < tensor_.dim(); ++dim) {
      if (tensor_.stride(dim) == 0 && tensor_.size(dim) > 1)
        return check.reject("value",
                            "its elements share memory, so it cannot be loaded in place; clone() it first");
    }
  }
  void restore_state(const StateDict& state) override { tensor_.copy_(state.at("value")); }

 private:
  Tensor& tensor_;
};

class SavedRandomState final : public Stateful {
 public:
  StateDict state_view() const override {
    const RandomState state = get_rng_state();
    return {{"seed", scalar_tensor(static_cast<int64_t>(state.seed), kInt64)},
            {"counter", scalar_tensor(static_cast<int64_t>(state.counter), kInt64)}};
  }
  void restore_state(const StateDict& state) override {
    set_rng_state({.seed = static_cast<uint64_t>(state.at("seed").item<int64_t>()),
                   .counter = static_cast<uint64_t>(state.at("counter").item<int64_t>())});
  }
};

// Moves the entries whose keys begin with `prefix` out of `all`, and drops that prefix.
StateDict take_part(StateDict& all, const std::string& prefix) {
  StateDict part;
  for (auto entry = all.lower_bound(prefix); entry != all.end() && entry->first.starts_with(prefix);
       entry = all.erase(entry))
    part.emplace(entry->first.substr(prefix.size()), entry->second);
  return part;
}

StateFaults faults_in(const StateDict& state, const Stateful& receiver) {
  StateCheck check(state);
  receiver.check_state(check);
  return check.faults();
}

void check_version(const std::string& path, const TensorFile& file) {
  const auto version = file.metadata.find(kVersionKey);
  if (version == file.metadata.end())
    fail("Checkpoint::load", path, " has no checkpoint version; if it holds only weights, use load_weights");
  if (version->second != std::to_string(Checkpoint::kFormatVersion)) {
    fail("Checkpoint::load", path, " has format version ", version->second,
         ", and this release reads up to version ", Checkpoint::kFormatVersion);
  }
}

}  // namespace

void save_weights(const std::string& path, const nn::ModuleBase& module) {
  // Python's model libraries look for this note.
  write_safetensors(path, {.tensors = module.state_view(), .metadata = {{"format", "pt"}}});
}

StateFaults load_weights(const std::string& path, nn::ModuleBase& module, const LoadOptions& options) {
  TensorFile file = read_safetensors(path);
  const StateDict state = take_part(file.tensors, options.prefix);
  const StateFaults faults = faults_in(state, module);
  if (options.strict ? !faults.empty() : !faults.invalid_entries.empty()) {
    const bool needs_prefix = options.prefix.empty() && file.metadata.contains(kVersionKey);
    fail("load_weights", path,
         needs_prefix ? R"( is a checkpoint; name its part, as in {.prefix = "model."}. It)" : "",
         " does not fit the ", module.type_name(),
         ", and nothing was changed:", faults.describe(options.prefix));
  }
  return module.load_state_dict(state, options.strict);
}

Checkpoint::Part::Part(std::string name, Stateful& object) : name_(std::move(name)), object_(&object) {}

Checkpoint::Part::Part(std::string name, std::shared_ptr<Stateful> adapter)
    : name_(std::move(name)), adapter_(std::move(adapter)), object_(adapter_.get()) {}

Checkpoint::Part::Part(std::string name, int& number) : Part(std::move(name), saved_number(number)) {}
Checkpoint::Part::Part(std::string name, int64_t& number) : Part(std::move(name), saved_number(number)) {}
Checkpoint::Part::Part(std::string name, float& number) : Part(std::move(name), saved_number(number)) {}
Checkpoint::Part::Part(std::string name, double& number) : Part(std::move(name), saved_number(number)) {}

Checkpoint::Part::Part(std::string name, Tensor& tensor)
    : Part(std::move(name), std::make_shared<SavedTensor>(tensor)) {}

Checkpoint::Checkpoint(std::vector<Part> parts) : parts_(std::move(parts)) {
  parts_.push_back(Part("random", std::make_shared<SavedRandomState>()));
  std::set<std::string> names;
  for (const Part& part : parts_) {
    if (part.name_.empty() || part.name_.find('.') != std::string::npos || !names.insert(part.name_).second)
      fail("Checkpoint", "each part needs a name of its own, without dots and other than 'random', got '",
           part.name_, "'");
  }
}

void Checkpoint::save(const std::string& path) const {
  TensorFile file{.metadata = {{kVersionKey, std::to_string(kFormatVersion)}}};
  for (const Part& part : parts_) {
    for (const auto& [key, value] : part.object_->state_view())
      file.tensors.emplace(core::text(part.name_, ".", key), value);
  }
  write_safetensors(path, file);
}

void Checkpoint::load(const std::string& path) const {
  const NoGradGuard no_grad;
  TensorFile file = read_safetensors(path);
  check_version(path, file);

  std::vector<StateDict> states;
  std::string faults;
  for (const Part& part : parts_) {
    const std::string prefix = part.name_ + ".";
    faults += faults_in(states.emplace_back(take_part(file.tensors, prefix)), *part.object_).describe(prefix);
  }
  faults += StateCheck(file.tensors).faults().describe();
  if (!faults.empty())
    fail("Checkpoint::load", path, " does not fit this run, and nothing was changed:", faults);
  for (size_t i = 0; i < parts_.size(); ++i) parts_[i].object_->restore_state(states[i]);
}

}  // namespace eagre::io
