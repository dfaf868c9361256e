// Each module of `eagre::nn`, beside the Python that makes and calls its twin.
#pragma once

#include <eagre/nn/module_base.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace pytorch_check {

/// The texts are Python expressions, with the names of `torch` and `torch.nn` in scope.
struct Case {
  std::string twin;
  std::string inputs;  ///< Gives the tensors `x`.
  std::string call;    ///< Uses `module` and `x`.
  std::shared_ptr<eagre::nn::ModuleBase> module;
  std::function<std::vector<eagre::Tensor>(eagre::TensorList)> forward;
};

std::vector<Case> all_cases();

}  // namespace pytorch_check
