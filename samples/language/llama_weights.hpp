// Making the layers of a Llama from the tensors in its folder.
#pragma once

#include "eagre/io/tensor_map.hpp"
#include "language/llama.hpp"

namespace samples {

/// Gives each tensor away once, so that whatever is left over shows a part of the model that is not
/// implemented.
class LlamaWeights {
 public:
  LlamaWeights(const LlamaConfig& config, std::string folder, LlamaOptions chosen);

  /// Frozen parts, in which nothing is allocated or drawn but an adapter.
  eagre::nn::Parameter table(const std::string& name, int64_t rows, int64_t columns);
  eagre::nn::RMSNorm norm(const std::string& name, int64_t width);
  eagre::nn::AnyModule projection(const std::string& name, int64_t in, int64_t out, bool has_bias);

  /// Refuses the tensors and the targets that nothing has used.
  void finish() const;

  LlamaOptions options;
  eagre::Dtype dtype = eagre::kFloat32;
  uint32_t checksum = 0;

 private:
  void merge_tied_tables();
  eagre::nn::Parameter take(const std::string& key, eagre::IntArrayRef sizes, eagre::Dtype wanted);
  [[noreturn]] void fail(const std::string& cause) const;

  std::string folder_;
  double eps_;
  eagre::io::TensorMap tensors_;
  std::set<std::string> unused_targets_;
};

}  // namespace samples
