// Times single ops, and prints a JSON line for each case. Usage: bench-ops [THREADS [SECONDS [NAME...]]]
//
// A case is an op at one size, on contiguous or transposed inputs, either forward alone or with its backward
// pass.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "workload.hpp"

namespace bench {
namespace {

// What the ops choose their arguments from. The matrices are square, and the images have as many elements.
struct Inputs {
  Inputs(int64_t size, bool transposed) : side(size) {
    const auto laid_out = [&](const Tensor& values) {
      return transposed ? values.transpose(-2, -1) : values;
    };
    x = laid_out(uniform({side, side}, 2.0));
    y = laid_out(uniform({side, side}));
    positive = laid_out(uniform({side, side}, 0.45) + 0.5);
    mask = y > 0;
    row = uniform({side});
    weight = uniform({side / 4, side});
    indices = labels({side}, side);
    positions = labels({side, side}, side);
    const int64_t pixels = side > 64 ? 32 : 8;
    images = laid_out(uniform({side * side / (16 * pixels * pixels), 16, pixels, pixels}));
    filters = uniform({16, 16, 3, 3});
    scale = uniform({16});
  }

  std::vector<Tensor> differentiable() const { return {x, y, positive, row, weight, images, filters, scale}; }

  int64_t side;
  Tensor x, y, positive, mask, row, weight, indices, positions, images, filters, scale;
};

struct Op {
  const char* name;
  Tensor (*run)(const Inputs&);
};

const std::vector<Op> kOps{
    {"add", [](const Inputs& in) { return in.x + in.y; }},
    {"add_row", [](const Inputs& in) { return in.x + in.row; }},
    {"mul", [](const Inputs& in) { return in.x * in.y; }},
    {"mul_scalar", [](const Inputs& in) { return in.x * 0.3; }},
    {"div", [](const Inputs& in) { return in.x / in.positive; }},
    {"square", [](const Inputs& in) { return in.x.pow(2); }},
    {"pow", [](const Inputs& in) { return in.positive.pow(1.7); }},
    {"sqrt", [](const Inputs& in) { return in.positive.sqrt(); }},
    {"exp", [](const Inputs& in) { return in.x.exp(); }},
    {"log", [](const Inputs& in) { return in.positive.log(); }},
    {"sin", [](const Inputs& in) { return in.x.sin(); }},
    {"abs", [](const Inputs& in) { return in.x.abs(); }},
    {"tanh", [](const Inputs& in) { return in.x.tanh(); }},
    {"sigmoid", [](const Inputs& in) { return in.x.sigmoid(); }},
    {"relu", [](const Inputs& in) { return in.x.relu(); }},
    {"gelu", [](const Inputs& in) { return ml::gelu(in.x); }},
    {"silu", [](const Inputs& in) { return ml::silu(in.x); }},
    {"clamp", [](const Inputs& in) { return in.x.clamp(-1, 1); }},
    {"maximum", [](const Inputs& in) { return ml::maximum(in.x, in.y); }},
    {"greater", [](const Inputs& in) { return in.x > in.y; }},
    {"where", [](const Inputs& in) { return ml::where(in.mask, in.x, in.y); }},
    {"sum", [](const Inputs& in) { return in.x.sum(); }},
    {"sum_rows", [](const Inputs& in) { return in.x.sum(1); }},
    {"mean_columns", [](const Inputs& in) { return in.x.mean(0); }},
    {"max_rows", [](const Inputs& in) { return std::get<0>(in.x.max(1)); }},
    {"argmax", [](const Inputs& in) { return in.x.argmax(1); }},
    {"var_rows", [](const Inputs& in) { return in.x.var(1); }},
    {"norm", [](const Inputs& in) { return in.x.norm(); }},
    {"logsumexp", [](const Inputs& in) { return in.x.logsumexp(1); }},
    {"cumsum", [](const Inputs& in) { return in.x.cumsum(1); }},
    {"topk", [](const Inputs& in) { return std::get<0>(in.x.topk(5)); }},
    {"softmax", [](const Inputs& in) { return in.x.softmax(1); }},
    {"log_softmax", [](const Inputs& in) { return in.x.log_softmax(1); }},
    {"cross_entropy", [](const Inputs& in) { return ml::cross_entropy_loss(in.x, in.indices); }},
    {"mse_loss", [](const Inputs& in) { return ml::mse_loss(in.x, in.y); }},
    {"layer_norm", [](const Inputs& in) { return ml::layer_norm(in.x, {in.side}, in.row, in.row); }},
    {"batch_norm", [](const Inputs& in) { return bench::batch_norm(in.images, in.scale, in.scale, {}, {}); }},
    {"matmul", [](const Inputs& in) { return ml::matmul(in.weight, in.x); }},
    {"linear", [](const Inputs& in) { return ml::linear(in.x, in.weight); }},
    {"conv2d", [](const Inputs& in) { return ml::conv2d(in.images, in.filters, {}, 1, 1); }},
    {"max_pool2d", [](const Inputs& in) { return ml::max_pool2d(in.images, 2); }},
    {"cat",
     [](const Inputs& in) {
       return ml::cat({in.x, in.y}, 1);
     }},
    {"transpose_copy", [](const Inputs& in) { return in.x.t().clone().contiguous(); }},
    {"embedding", [](const Inputs& in) { return ml::embedding(in.x, in.indices); }},
    {"gather", [](const Inputs& in) { return in.x.gather(1, in.positions); }},
};

// The median of batches of calls, in microseconds. The first calls compile plans and kernels, and do not
// count.
double time_of(const std::function<void()>& call, double seconds) {
  constexpr int kWarmUpCalls = 3;
  constexpr double kBatchSeconds = 2e-4;
  const auto run = [&](int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < calls; ++i) call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  run(kWarmUpCalls - 1);
  const auto calls = static_cast<int64_t>(1 + kBatchSeconds / run(1));
  std::vector<double> times;
  double spent = 0;
  while (times.size() < 3 || spent < seconds) spent += times.emplace_back(run(calls));
  std::ranges::sort(times);
  return times[times.size() / 2] * 1e6 / static_cast<double>(calls);
}

// A number by which to tell that both libraries computed the same.
double checksum(const std::vector<Tensor>& tensors) {
  double total = 0;
  for (const Tensor& tensor : tensors) total += tensor.detach().to(ml::kFloat32).abs().sum().item<double>();
  return total;
}

// The inputs that `op` has a gradient for.
std::vector<Tensor> inputs_used(const Op& op, const Inputs& inputs) {
  const Tensor result = op.run(inputs);
  if (!result.requires_grad()) return {};
  const std::vector<Tensor> candidates = inputs.differentiable();
  const auto gradients =
      ml::autograd::grad({result}, candidates, {ml::ones_like(result)}, false, false, true);
  std::vector<Tensor> used;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (gradients[i].defined()) used.push_back(candidates[i]);
  }
  return used;
}

void measure(const Op& op, const Inputs& inputs, const std::string& setting, double seconds) {
  const auto report = [&](const char* pass, const std::function<std::vector<Tensor>()>& call) {
    std::printf(R"({"op": "%s", %s, "pass": "%s", "checksum": %.6g, "us": %.3f})"
                "\n",
                op.name, setting.c_str(), pass, checksum(call()), time_of(call, seconds));
  };
  for (Tensor& input : inputs.differentiable()) input.requires_grad_(false);
  report("forward", [&] { return std::vector{op.run(inputs)}; });

  for (Tensor& input : inputs.differentiable()) input.requires_grad_(true);
  const std::vector<Tensor> used = inputs_used(op, inputs);
  if (used.empty()) return;
  // The seed is laid out like the result, as a gradient from the next op would be.
  const Tensor seed = op.run(inputs).detach().sigmoid();
  report("backward", [&] { return ml::autograd::grad({op.run(inputs)}, used, {seed}); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  constexpr int64_t kSmall = 32;
  constexpr int64_t kLarge = 1024;
  if (argc > 1) ml::set_num_threads(std::stoi(argv[1]));
  const double seconds = argc > 2 ? std::stod(argv[2]) : 0.01;
  const std::vector<std::string> names(argv + std::min(argc, 3), argv + argc);
  for (const int64_t side : {kSmall, kLarge}) {
    for (const bool transposed : {false, true}) {
      const bench::Inputs inputs(side, transposed);
      const std::string setting = std::string(R"("size": ")") + (side == kSmall ? "small" : "large") +
                                  R"(", "layout": ")" + (transposed ? "transposed" : "contiguous") + '"';
      for (const bench::Op& op : bench::kOps) {
        if (names.empty() || std::ranges::count(names, op.name) > 0)
          bench::measure(op, inputs, setting, seconds);
      }
    }
  }
}
