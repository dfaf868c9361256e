#include "core/tensor_impl.hpp"
#include "kernels/product/gemm_onednn.hpp"
#include "layers/plain_onednn.hpp"

namespace layers {
namespace {

using namespace eagre;
using namespace eagre::kernels;

template <class T>
Matrix<T> matrix_of(const Tensor& tensor) {
  return {core::data<T>(tensor), tensor.stride(0), tensor.stride(1)};
}

Pass pass_of(const Tensor& left, const Tensor& right, bool has_weight) {
  const Tensor result = empty({left.size(0), right.size(1)});
  const auto after_update = [=](auto method) {
    return [=] {
      core::Storage* weight = core::impl(right).storage.get();
      weight->bump_version();
      return method({left.size(0), right.size(1), left.size(1), matrix_of<const float>(left),
                     matrix_of<const float>(right), matrix_of<float>(result)},
                    has_weight ? weight : nullptr);
    };
  };
  const auto describe = [=] {
    const auto layout = [](const Tensor& tensor) {
      return onednn::strided(tensor.sizes(), tensor.strides());
    };
    return onednn::describe<dnnl::matmul>(onednn::attributes(), layout(left), layout(right), layout(result));
  };
  return {after_update(gemm<float>), after_update(tiled_gemm<float>),
          after_update(
              [](const Gemm<float>& product, core::Storage* /*weight*/) { return onednn_gemm(product); }),
          plain_onednn({DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, describe)};
}

}  // namespace

std::vector<Layer> products() {
  // Rows, inputs and outputs of a `Linear`.
  const std::vector<std::pair<std::string, std::array<int64_t, 3>>> forms{
      {"Tree-LSTM", {1, 256, 640}},     {"policy", {64, 64, 64}},
      {"LSTM", {16, 128, 512}},         {"PINN", {1024, 32, 32}},
      {"classifier", {256, 1024, 10}},  {"VAE", {128, 784, 400}},
      {"MNIST dense", {64, 3136, 128}}, {"GPT attention", {1024, 128, 384}},
      {"GPT MLP", {1024, 512, 128}},    {"wide MLP", {256, 1024, 1024}},
      {"GPT-2 MLP", {512, 768, 3072}},  {"GPT-2 decoding", {4, 768, 3072}},
      {"ViT", {788, 384, 1152}},        {"Llama MLP", {512, 2048, 4096}},
  };
  std::vector<Layer> all;
  all.reserve(std::size(forms));
  for (const auto& [name, form] : forms) {
    all.push_back(
        {name, [sizes = form](int64_t extra) {
           const Tensor x = randn({sizes[0] + extra, sizes[1]});
           const Tensor weight = randn({sizes[2], sizes[1]});
           const Tensor dy = randn({sizes[0] + extra, sizes[2]});
           return Passes{pass_of(x, weight.t(), true), pass_of(dy, weight, true), pass_of(dy.t(), x, false)};
         }});
  }
  return all;
}

}  // namespace layers
