// Checkpoints, as safetensors files with checksums. A write that fails leaves the previous file whole, and a
// load that fails lists the bad keys and changes nothing.
#pragma once

#include <string>
#include <vector>

#include "eagre/io/weights.hpp"

namespace eagre::io {

/// Everything that a run needs in order to go on as if it had never stopped: the named parts, and the random
/// state. It refers to the parts, so they must outlive it.
///
///     io::Checkpoint checkpoint{{"model", model}, {"optimizer", optimizer}, {"step", step}};
class Checkpoint {
 public:
  /// The version that `save` writes. `load` reads it and every earlier one.
  static constexpr int kFormatVersion = 2;

  /// A module, optimiser, schedule, loader or other `Stateful`, a number, or a tensor. A tensor is loaded
  /// in place, so it needs its shape beforehand.
  class Part {
   public:
    Part(std::string name, Stateful& object);
    /// Loading leaves alone the parameters that `only_trained` leaves out.
    Part(std::string name, nn::ModuleBase& module, const SaveOptions& options);
    Part(std::string name, int& number);
    Part(std::string name, int64_t& number);
    Part(std::string name, float& number);
    Part(std::string name, double& number);
    Part(std::string name, Tensor& tensor);

   private:
    friend class Checkpoint;

    Part(std::string name, std::shared_ptr<Stateful> adapter);

    std::set<std::string> omitted_keys() const;

    std::string name_;
    std::shared_ptr<Stateful> adapter_;
    Stateful* object_;
    std::optional<SaveOptions> options_;
  };

  Checkpoint(std::initializer_list<Part> parts);
  explicit Checkpoint(std::vector<Part> parts);

  void save(const std::string& path) const;
  void load(const std::string& path) const;

 private:
  std::vector<Part> parts_;
};

}  // namespace eagre::io
