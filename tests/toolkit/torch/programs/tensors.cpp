// Devices, options, errors, and the spellings of at:: and c10::.
#include <torch/script.h>

#include "toolkit/torch/program.hpp"

namespace programs::tensors {

void devices(Run& run) {
  const torch::Device device(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU), other("cuda:1");
  run.say(device, other, +other.index(), other.is_cuda(), device == torch::kCPU,
          +torch::cuda::device_count());
  const auto options = torch::TensorOptions().dtype(torch::kF64).device(device).layout(torch::kStrided);
  const at::Tensor x = torch::ones({2, 3}, options).to(device).cpu().to("cpu").to(device, at::kFloat);
  run.say(x.device().type() == c10::DeviceType::CPU, x.is_cuda(), x.scalar_type() == at::ScalarType::Float);
  run.say(torch::zeros(2, device).to(x.options().dtype(torch::kLong), true).dtype() == torch::kInt64);
  run.say(+x.get_device(), x.is_pinned(), torch::getNumGPUs());
  run.refusal("a GPU", [&] { x.to(torch::kCUDA); });
  run.refusal("an unknown device", [] { torch::Device("abacus"); });

  const Tensor image = wave({2, 3, 4, 5}).contiguous(torch::MemoryFormat::ChannelsLast);
  run.say(image.strides(), image.is_contiguous(), image.is_contiguous(torch::MemoryFormat::ChannelsLast));
  run.say(image.to(torch::kCPU, torch::kDouble, false, false, torch::MemoryFormat::Contiguous).strides());
}

void errors(Run& run) {
  try {
    TORCH_CHECK(1 + 1 == 2);
    TORCH_CHECK(run.scratch("").empty(), "expected ", 2, " dims, got ", wave({3}).sizes());
  } catch (const c10::Error& error) {
    run.say(error.msg());
  }
  run.refusal("an assertion", [&] { AT_ASSERT(run.scratch("").empty()); });
  run.refusal("a product", [] { torch::mm(wave({2, 3}), wave({2, 3})); });
  run.refusal("a script", [&] { torch::jit::load(run.scratch("missing.pt")); });
  run.say(c10::str("sizes ", std::vector<int64_t>{1, 2}));
}

void main(Run& run) {
  using namespace torch::indexing;
  devices(run);
  errors(run);
  run.say(torch::tensor(std::vector<double>{1, 2}).dtype() == torch::kFloat,
          torch::tensor(std::vector<int>{1}).dtype() == torch::kLong, torch::tensor(1.5).dim());
  Tensor x = wave({3, 4});
  for (const auto row : c10::irange(1, x.size(0))) x[row] += x[row - 1];
  run.show("rows", x.index({Slice(1, None), at::indexing::Ellipsis}));
  run.say(x.max().item(), x.argmax().item().toLong(), x.sizes().at(1), x.data_ptr<float>()[1], at::numel(x));
  run.show("where", torch::stack(torch::where(x > 0)));
  run.show("aliases", torch::concatenate({torch::multiply(x, 2), torch::true_divide(x, x + 9)}, 1));
  run.show("equal", x.round().eq_(1));
  run.show("padded", torch::reflection_pad2d(x.unsqueeze(0), {1, 1, 2, 0}));
  Tensor out = torch::empty(0);
  torch::add_out(out, x, x.toType(torch::kFloat));
  run.show("out", out.resize_({2, 5}));
  const Tensor leaf = wave({2}).requires_grad_();
  leaf.remove_hook(leaf.register_hook([](const Tensor& gradient) { return gradient * 2; }));
  leaf.sum().backward();
  run.show("without its hook", leaf.grad());
  const float plain[] = {1, 2, 4};
  const torch::Reduction::Reduction reduction = torch::Reduction::Reduction::Sum;
  run.show("from an array", torch::l1_loss(torch::tensor(at::ArrayRef<float>(plain)), wave({3}), reduction));
  run.show("distance", torch::dist(x, x.relu()));
}

const Register registered{"tensors", main};

}  // namespace programs::tensors
