// The weights of modules, in safetensors files and in PyTorch's. A write that fails leaves the previous file
// whole, and a load that fails lists the bad keys and changes nothing.
#pragma once

#include <string>

#include "eagre/io/tensor_map.hpp"
#include "eagre/nn/module_base.hpp"

namespace eagre::io {

/// What is left out of a module's `state_dict()`.
struct SaveOptions {
  /// A tied tensor is written only under its first name, as `safetensors.torch.load_model` expects.
  bool tied_once = false;
  /// Parameters that require no gradient are left out. Buffers stay.
  bool only_trained = false;
};

/// Writes a module's `state_dict()`, which PyTorch's module of the same structure loads. The format is chosen
/// as by `write_weights`.
void save_weights(const std::string& path, const nn::ModuleBase& module, const SaveOptions& options = {});

/// The options of `load_weights`.
struct LoadOptions {
  bool strict = true;  ///< Otherwise missing and unexpected keys are returned, unless no key matches.
  std::string prefix;  ///< Only keys that begin so are read, without it. "model." reads from a checkpoint.
};

/// Copies the tensors that `read_weights` would give into a module, converting them to the module's dtype.
/// It needs little memory beyond the module's.
StateFaults load_weights(const std::string& path, nn::ModuleBase& module, const LoadOptions& options = {});

/// Reads a safetensors file, what `torch.save` wrote, an index of shards, or a Hugging Face folder. It runs
/// no code. The keys of nested dictionaries and lists are joined by dots.
TensorMap read_weights(const std::string& path);

/// Writes for `torch.load` if the path ends in .pt, .pth or .bin, and otherwise a safetensors file.
void write_weights(const std::string& path, const TensorMap& tensors);

}  // namespace eagre::io
