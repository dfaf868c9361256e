// The option `--onnx` of the samples that have it.
#pragma once

#include <functional>
#include <string>

#include "eagre/nn/module_base.hpp"

namespace samples {

/// Throws if `save_onnx` could not write `path`, so that this does not show only after the training.
void check_onnx_path(const std::string& path);

/// Unless `path` is empty, exports `forward`, which uses `model`, for any batch of inputs like `example`.
void save_onnx(const std::string& path, const eagre::nn::ModuleBase& model,
               const std::function<eagre::Tensor(const eagre::Tensor&)>& forward,
               const eagre::Tensor& example, const std::string& input_name);

}  // namespace samples
