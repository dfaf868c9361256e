#include <torch/torch.h>

#include "eagre/onnx.hpp"
#include "saved_model.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace {

struct PolicyImpl : torch::nn::Module {
  torch::nn::Linear head = register_module("head", torch::nn::Linear(4, 2));
  torch::nn::Dropout dropout = register_module("dropout", torch::nn::Dropout(0.5));

  torch::Tensor forward(const torch::Tensor& x) { return head(dropout(x)); }
};
TORCH_MODULE(Policy);

}  // namespace

TEST_CASE("a module of Eagre::torch is saved through its holder, a pointer or itself") {
  const testing::TemporaryFolder folder;
  Policy policy;
  const torch::Tensor example = torch::zeros({1, 4});
  eagre::onnx::save(folder / "holder", policy, {example});
  eagre::onnx::save(folder / "pointer", policy.ptr(), {example});
  eagre::onnx::save(folder / "itself", *policy, {example});
  for (const char* name : {"holder", "pointer", "itself"}) {
    const testing::SavedModel model(folder / name);
    CHECK(model.ops == "Gemm");
    CHECK(model.weights.contains("head.weight"));
  }
  CHECK(policy->dropout->is_training());
}
