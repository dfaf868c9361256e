#include "eagre/io/weights.hpp"

#include <algorithm>
#include <filesystem>

#include "eagre/io/safetensors.hpp"
#include "toolkit/io/pending_load.hpp"
#include "toolkit/io/saved_state.hpp"
#include "toolkit/nn/restoration.hpp"

namespace eagre::io {
namespace {

void write(std::string_view op, const std::string& path, const StateDict& tensors) {
  const std::filesystem::path extension = std::filesystem::path(path).extension();
  if (extension == ".pt" || extension == ".pth" || extension == ".bin")
    return write_pytorch(op, path, tensors);
  // Python's model libraries look for this note.
  write_safetensors(path, {.tensors = tensors, .metadata = {{"format", "pt"}}});
}

// Training checkpoints and wrappers such as DataParallel put the keys below a name of their own.
std::string advice_on_prefix(const Catalog& file, const StateFaults& faults) {
  if (faults.missing_keys.empty()) return {};
  const std::string& wanted = faults.missing_keys[0];
  for (const auto& [key, tensor] : file.tensors) {
    if (key != wanted && !key.ends_with("." + wanted)) continue;
    return core::text(file.metadata.contains(kVersionKey) ? " is a checkpoint" : " has other keys",
                      "; name the part to load, as in {.prefix = ",
                      quote(key.substr(0, key.size() - wanted.size())), "}. It");
  }
  return {};
}

StateFaults load(std::string_view op, const std::string& path, nn::ModuleBase& module,
                 const LoadOptions& options) {
  const Catalog file = list_weights(op, path);
  StoredTensors rest = file.tensors, part = take_part(rest, options.prefix);
  const size_t key_count = part.size();
  std::vector<PendingLoad> loads;
  StateFaults faults = loads.emplace_back(module, std::move(part), /*loads_in_place=*/true).faults();
  const bool is_foreign = matches_nothing(faults, key_count);
  if (is_foreign || (options.strict ? !faults.empty() : !faults.invalid_entries.empty())) {
    fail(op, path, is_foreign ? advice_on_prefix(file, faults) : "",
         is_foreign ? " has no key that matches the " : " does not fit the ", module.type_name(),
         ", and nothing was changed:", faults.describe(options.prefix));
  }
  PendingLoad::apply(loads);
  return faults;
}

}  // namespace

std::set<std::string> omitted_keys(const nn::ModuleBase& module, const SaveOptions& options) {
  std::set<std::string> omitted;
  if (!options.tied_once && !options.only_trained) return omitted;
  StateDict first_names;
  std::set<std::string> frozen;
  for (const auto& [name, buffer] : module.named_buffers()) first_names.emplace(name, buffer);
  for (const auto& [name, parameter] : module.named_parameters()) {
    first_names.emplace(name, parameter);
    if (!parameter.requires_grad()) frozen.insert(name);
  }
  const StateDict state = module.state_view();
  for (const auto& entry : state) {
    auto first = first_names.find(entry.first);
    if (first == first_names.end()) {
      first = std::ranges::find_if(first_names, [&](const auto& other) {
        return state.contains(other.first) && is_same_view(other.second, entry.second);
      });
    }
    if (first == first_names.end()) continue;
    if ((options.tied_once && first->first != entry.first) ||
        (options.only_trained && frozen.contains(first->first)))
      omitted.insert(entry.first);
  }
  return omitted;
}

void save_weights(const std::string& path, const nn::ModuleBase& module, const SaveOptions& options) {
  StateDict state = module.state_view();
  for (const std::string& key : omitted_keys(module, options)) state.erase(key);
  write("save_weights", path, state);
}

void write_weights(const std::string& path, const TensorMap& tensors) {
  require_all_read("write_weights", path, tensors);
  write("write_weights", path, tensors);
}

StateFaults load_weights(const std::string& path, nn::ModuleBase& module, const LoadOptions& options) {
  constexpr std::string_view kOp = "load_weights";
  return naming_the_file(kOp, path, [&] { return load(kOp, path, module, options); });
}

TensorMap read_weights(const std::string& path) {
  constexpr std::string_view kOp = "read_weights";
  return naming_the_file(kOp, path, [&] { return read_each(kOp, path, list_weights(kOp, path).tensors); });
}

}  // namespace eagre::io
