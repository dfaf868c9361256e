// Weights and checkpoints, as safetensors files. A write that fails leaves the previous file whole, and a
// load that fails lists every bad key and changes nothing.
#pragma once

#include <string>
#include <vector>

#include "eagre/nn/module_base.hpp"

namespace eagre::io {

/// Writes a module's `state_dict()`, which PyTorch's module of the same structure loads.
void save_weights(const std::string& path, const nn::ModuleBase& module);

/// The options of `load_weights`.
struct LoadOptions {
  bool strict = true;  ///< Otherwise missing and unexpected keys are returned rather than thrown.
  std::string prefix;  ///< Only keys that begin so are read, without it. "model." reads from a checkpoint.
};

/// Copies a file's tensors into a module, converting them to the module's dtype.
StateFaults load_weights(const std::string& path, nn::ModuleBase& module, const LoadOptions& options = {});

/// Everything that a run needs in order to go on as if it had never stopped: the named parts, and the random
/// state. It refers to the parts, so they must outlive it.
///
///     io::Checkpoint checkpoint{{"model", model}, {"optimizer", optimizer}, {"step", step}};
class Checkpoint {
 public:
  /// The version that `save` writes. `load` reads it and every earlier one.
  static constexpr int kFormatVersion = 1;

  /// A module, optimiser, schedule, loader or other `Stateful`, a number, or a tensor. A tensor is loaded
  /// in place, so it needs its shape beforehand.
  class Part {
   public:
    Part(std::string name, Stateful& object);
    Part(std::string name, int& number);
    Part(std::string name, int64_t& number);
    Part(std::string name, float& number);
    Part(std::string name, double& number);
    Part(std::string name, Tensor& tensor);

   private:
    friend class Checkpoint;

    Part(std::string name, std::shared_ptr<Stateful> adapter);

    std::string name_;
    std::shared_ptr<Stateful> adapter_;
    Stateful* object_;
  };

  Checkpoint(std::initializer_list<Part> parts) : Checkpoint(std::vector(parts)) {}
  explicit Checkpoint(std::vector<Part> parts);

  void save(const std::string& path) const;
  void load(const std::string& path) const;

 private:
  std::vector<Part> parts_;
};

}  // namespace eagre::io
