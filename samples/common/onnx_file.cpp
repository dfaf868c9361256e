#include "common/onnx_file.hpp"

#include <cstdio>
#include <eagre/onnx.hpp>
#include <filesystem>

namespace samples {
namespace {

#ifdef EAGRE_SAMPLES_HAVE_ONNX
constexpr bool kHasOnnx = true;
#else
constexpr bool kHasOnnx = false;
#endif

}  // namespace

void check_onnx_path(const std::string& path) {
  if (path.empty()) return;
  if (!kHasOnnx) throw eagre::Error("--onnx needs Eagre::onnx; build with scripts/build --onnx");
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path()))
    throw eagre::Error("--onnx: the folder of " + path + " does not exist");
}

void save_onnx(const std::string& path, const eagre::nn::ModuleBase& model,
               const std::function<eagre::Tensor(const eagre::Tensor&)>& forward,
               const eagre::Tensor& example, const std::string& input_name) {
  if (path.empty()) return;
  if constexpr (kHasOnnx) {
    eagre::onnx::save(
        path, forward, {example},
        {.input_names = {input_name}, .output_names = {"logits"}, .batch_dims = {0}, .module = model});
    std::printf("wrote %s\n", path.c_str());
  }
}

}  // namespace samples
