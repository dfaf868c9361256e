// What a sample writes for TensorBoard. Without `--log`, these functions do nothing.
#pragma once

#include <optional>
#include <string>

#include "eagre/nn/module.hpp"

namespace samples {

/// Where the others write. The file is made when there is something to write, so of several processes only
/// those that log make one.
void start_log(const std::string& folder);

/// By default `step` is one more than the last time that `tag` was logged.
void log_scalar(const std::string& tag, double value, std::optional<int64_t> step = {});
void log_image(const std::string& tag, const eagre::Tensor& image, int64_t step = 0);
/// A histogram of each parameter.
void log_parameters(const eagre::nn::ModuleBase& model, int64_t step);

}  // namespace samples
