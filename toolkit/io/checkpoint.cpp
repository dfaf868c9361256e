#include "eagre/io/checkpoint.hpp"

#include <utility>

#include "core/plain_text.hpp"
#include "eagre/io/safetensors.hpp"
#include "eagre/ops/creation.hpp"
#include "eagre/runtime.hpp"
#include "toolkit/io/pending_load.hpp"
#include "toolkit/io/saved_state.hpp"
#include "toolkit/nn/restoration.hpp"

namespace eagre::io {
namespace {

constexpr std::string_view kLoad = "Checkpoint::load";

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
    check.expect_in_place({"value"}, state_view().at("value"));
  }
  void restore_state(const StateDict& state) override { load_in_place(tensor_, state.at("value")); }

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

bool loads_in_place(const Stateful* object) {
  return dynamic_cast<const nn::ModuleBase*>(object) != nullptr ||
         dynamic_cast<const SavedTensor*>(object) != nullptr;
}

Catalog list_checkpoint(const std::string& path) {
  const auto file = std::make_shared<InputFile>(kLoad, path);
  Catalog catalog = list_safetensors(file);
  const auto entry = catalog.metadata.find(kVersionKey);
  if (entry == catalog.metadata.end())
    file->fail("it has no checkpoint version; if it holds only weights, use load_weights");
  const std::string& version = entry->second;
  if (version != "1" && version != "2") {
    file->fail("it has format version ", core::printable(version), ", and this release reads up to version ",
               Checkpoint::kFormatVersion);
  }
  if (version != "1" && !catalog.metadata.contains(kChecksumsKey))
    file->fail("it lacks its checksums, so it is damaged");
  return catalog;
}

}  // namespace

Checkpoint::Part::Part(std::string name, Stateful& object) : name_(std::move(name)), object_(&object) {}

Checkpoint::Part::Part(std::string name, nn::ModuleBase& module, const SaveOptions& options)
    : name_(std::move(name)), object_(&module), options_(options) {}

Checkpoint::Part::Part(std::string name, std::shared_ptr<Stateful> adapter)
    : name_(std::move(name)), adapter_(std::move(adapter)), object_(adapter_.get()) {}

Checkpoint::Part::Part(std::string name, int& number) : Part(std::move(name), saved_number(number)) {}
Checkpoint::Part::Part(std::string name, int64_t& number) : Part(std::move(name), saved_number(number)) {}
Checkpoint::Part::Part(std::string name, float& number) : Part(std::move(name), saved_number(number)) {}
Checkpoint::Part::Part(std::string name, double& number) : Part(std::move(name), saved_number(number)) {}

Checkpoint::Part::Part(std::string name, Tensor& tensor)
    : Part(std::move(name), std::make_shared<SavedTensor>(tensor)) {}

std::set<std::string> Checkpoint::Part::omitted_keys() const {
  if (!options_) return {};
  return io::omitted_keys(dynamic_cast<const nn::ModuleBase&>(*object_), *options_);
}

Checkpoint::Checkpoint(std::initializer_list<Part> parts) : Checkpoint(std::vector(parts)) {}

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
  TensorFile file{.metadata = {{kVersionKey, std::to_string(kFormatVersion)}, {kChecksumsKey, ""}}};
  for (const Part& part : parts_) {
    const std::set<std::string> omitted = part.omitted_keys();
    for (const auto& [key, value] : part.object_->state_view()) {
      if (!omitted.contains(key)) file.tensors.emplace(core::text(part.name_, ".", key), value);
    }
  }
  write_safetensors(path, file);
}

void Checkpoint::load(const std::string& path) const {
  naming_the_file(kLoad, path, [&] {
    StoredTensors rest = list_checkpoint(path).tensors;
    std::vector<PendingLoad> loads;
    std::string report;
    for (const Part& part : parts_) {
      const std::string prefix = part.name_ + ".";
      StateFaults faults =
          loads.emplace_back(*part.object_, take_part(rest, prefix), loads_in_place(part.object_)).faults();
      const std::set<std::string> omitted = part.omitted_keys();
      std::erase_if(faults.missing_keys, [&](const std::string& key) { return omitted.contains(key); });
      report += faults.describe(prefix);
    }
    StateFaults strays;
    for (const auto& entry : rest) strays.unexpected_keys.push_back(entry.first);
    report += strays.describe();
    if (!report.empty()) fail(kLoad, path, " does not fit this run, and nothing was changed:", report);
    PendingLoad::apply(loads);
  });
}

}  // namespace eagre::io
