// The folder in which a run keeps its checkpoint and its adapter.
#pragma once

#include <string>

#include "language/llama.hpp"

/// The trained tensors of a model, so that a checkpoint need not touch the frozen ones.
struct Adapter final : eagre::Stateful {
  explicit Adapter(const samples::Llama& model) : tensors(model.adapter()) {}

  eagre::StateDict state_view() const override { return tensors; }
  void restore_state(const eagre::StateDict& state) override;

  eagre::StateDict tensors;
};

/// Writes over nothing but the earlier files of the same run, and keeps other runs out while it lives.
class RunFolder {
 public:
  RunFolder(const std::string& path, const std::string& model, bool resumes);

  std::string checkpoint() const { return path_ + "/checkpoint.safetensors"; }
  /// Refuses a checkpoint or an adapter from another `recipe`, which has a line for each thing that decides
  /// the course of a run.
  void require_same_run(const std::string& recipe) const;
  /// Writes the two files that PEFT loads.
  void save(const Adapter& adapter, const samples::LlamaOptions& options, const std::string& recipe) const;

 private:
  std::string weights() const { return path_ + "/adapter_model.safetensors"; }
  std::string settings() const { return path_ + "/adapter_config.json"; }

  std::string path_, model_;
  std::shared_ptr<void> lock_;
};

/// The shortest text that reads back as `number`.
std::string exactly(double number);
