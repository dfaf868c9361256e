// TorchScript, which Eagre does not run. A program that names it still compiles, and is told so if it gets
// there.
#pragma once

#include <vector>

#include "eagre_torch/value.hpp"

namespace torch::jit {

using torch::IValue;

[[noreturn]] void refuse_script();

// NOLINTBEGIN(readability-convert-member-functions-to-static)
struct Module {
  IValue forward(const std::vector<IValue>& /*inputs*/) const { refuse_script(); }
  IValue operator()(const std::vector<IValue>& /*inputs*/) const { refuse_script(); }
  IValue attr(const std::string& /*name*/) const { refuse_script(); }
  bool hasattr(const std::string& /*name*/) const { refuse_script(); }
  std::vector<Tensor> parameters() const { refuse_script(); }
  void train(bool /*on*/ = true) { refuse_script(); }
  void eval() { refuse_script(); }
  void to(const auto&... /*place*/) { refuse_script(); }
  void save(const std::string& /*path*/) const { refuse_script(); }
};
// NOLINTEND(readability-convert-member-functions-to-static)

Module load(const auto& /*source*/, optional<Device> /*device*/ = {}) { refuse_script(); }

namespace script {
using jit::Module;
}

}  // namespace torch::jit
