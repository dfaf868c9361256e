// Times single ops, and prints a JSON line for each case. Usage: bench-ops [THREADS [SECONDS [NAME...]]]
//
// A case is an op at one size, on contiguous or transposed inputs, either forward alone or with its backward
// pass.
#include <algorithm>
#include <chrono>
#include <cmath>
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
    grid = uniform({images.size(0), pixels, pixels, 2}, 1.1);
    theta = uniform({images.size(0), 2, 3});
    forms = uniform({16, 16, 16});
    signs = ml::where(mask, 1.0, -1.0);
    offsets = ml::arange(0, side * side / 16, side / 4);
    z = laid_out(ml::complex(uniform({side, side}), uniform({side, side})));
    w = laid_out(ml::complex(uniform({side, side}), uniform({side, side})));
    window = ml::hann_window(side / 2);
    counts = laid_out(labels({side, side}, 8));
    const Tensor noise = uniform({side, side}) / std::sqrt(side);
    symmetric = laid_out(noise + noise.t() + ml::diag(ml::linspace(3, 3 + side, side)));
    small_matrices = laid_out(uniform({side, 4, 4}, 0.1) + ml::diag(ml::linspace(1, 4, 4)));
  }

  std::vector<Tensor> differentiable() const {
    return {x,    y,     positive, row, weight, images,    filters,       scale,
            grid, theta, forms,    z,   w,      symmetric, small_matrices};
  }

  // For the ops that would take seconds on a whole matrix.
  Tensor corner(const Tensor& matrix) const { return matrix.narrow(0, 0, side / 4).narrow(1, 0, side / 4); }

  int64_t side;
  Tensor x, y, positive, mask, row, weight, indices, positions, images, filters, scale;
  Tensor grid, theta, forms, signs, offsets;
  Tensor z, w, window, counts, symmetric, small_matrices;
};

// Sequences of `side / 8` frames over 32 classes, whose targets are a quarter as long.
Tensor transcription_loss(const Inputs& in) {
  const int64_t frames = in.side / 8, batch = in.side / 32;
  const Tensor scores = in.x.narrow(0, 0, frames).unflatten(1, {batch, 32});
  const Tensor targets = in.counts.narrow(0, 0, batch).narrow(1, 0, frames / 4) + 1;
  return ml::ctc_loss(scores.log_softmax(2), targets, Sizes(batch, frames), Sizes(batch, frames / 4));
}

Tensor bags(const Inputs& in, std::string_view mode) {
  const Tensor words = in.positions.narrow(0, 0, in.side / 16).flatten();
  return embedding_bag(in.x.narrow(1, 0, in.side / 16).contiguous(), words, in.offsets, mode);
}

// The libraries draw different numbers, so this takes the place of a random result.
Tensor blanked(const Tensor& drawn) { return drawn * 0; }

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
    {"grid_sample", [](const Inputs& in) { return ml::grid_sampler(in.images, in.grid, 0, 0, false); }},
    {"grid_bicubic", [](const Inputs& in) { return ml::grid_sampler(in.images, in.grid, 2, 1, false); }},
    {"affine_grid",
     [](const Inputs& in) { return ml::affine_grid_generator(in.theta, in.images.sizes(), false); }},
    {"unfold",
     [](const Inputs& in) {
       return ml::im2col(in.images, {3, 3}, {1, 1}, {1, 1}, {2, 2});
     }},
    {"fold",
     [](const Inputs& in) {
       return ml::col2im(in.x, {in.side / 16 + 1, 17}, {2, 2}, {1, 1}, {0, 0}, {1, 1});
     }},
    {"reflection_pad",
     [](const Inputs& in) {
       return ml::reflection_pad2d(in.images, {2, 2, 2, 2});
     }},
    {"bag_mean", [](const Inputs& in) { return bags(in, "mean"); }},
    {"bag_max", [](const Inputs& in) { return bags(in, "max"); }},
    {"bilinear",
     [](const Inputs& in) {
       return ml::bilinear(in.x.narrow(1, 0, 16), in.y.narrow(1, 0, 16), in.forms, in.scale);
     }},
    {"ctc_loss", transcription_loss},
    {"poisson_nll",
     [](const Inputs& in) {
       return ml::poisson_nll_loss(in.x, in.positive, true, false, 1e-8, ml::Reduction::Mean);
     }},
    {"gaussian_nll", [](const Inputs& in) { return gaussian_nll_loss(in.x, in.y, in.positive); }},
    {"margin_ranking", [](const Inputs& in) { return ml::margin_ranking_loss(in.x, in.y, in.signs); }},
    {"hinge_loss", [](const Inputs& in) { return ml::hinge_embedding_loss(in.x, in.signs); }},
    {"soft_margin", [](const Inputs& in) { return ml::soft_margin_loss(in.x, in.signs); }},
    {"multi_margin", [](const Inputs& in) { return ml::multi_margin_loss(in.x, in.indices); }},
    {"multilabel", [](const Inputs& in) { return ml::multilabel_margin_loss(in.x, in.counts - 1); }},
    {"cosine_loss", [](const Inputs& in) { return ml::cosine_embedding_loss(in.x, in.y, in.signs[0]); }},
    {"triplet_loss", [](const Inputs& in) { return ml::triplet_margin_loss(in.x, in.y, in.positive); }},
    {"gumbel_softmax", [](const Inputs& in) { return blanked(gumbel_softmax(in.x)); }},
    {"alpha_dropout", [](const Inputs& in) { return blanked(ml::alpha_dropout(in.x, 0.2, true)); }},
    {"poisson", [](const Inputs& in) { return blanked(ml::poisson(in.positive.detach() * 20)); }},
    {"gamma", [](const Inputs& in) { return blanked(standard_gamma(in.positive * 4)); }},
    {"complex_add", [](const Inputs& in) { return in.z + in.w; }},
    {"complex_mul", [](const Inputs& in) { return in.z * in.w; }},
    {"complex_div", [](const Inputs& in) { return in.z / (in.w + 2); }},
    {"complex_exp", [](const Inputs& in) { return in.z.exp(); }},
    {"complex_sum", [](const Inputs& in) { return in.z.sum(1); }},
    {"complex_matmul", [](const Inputs& in) { return ml::matmul(in.z.narrow(0, 0, in.side / 4), in.w); }},
    {"complex_abs", [](const Inputs& in) { return in.z.abs(); }},
    {"angle", [](const Inputs& in) { return in.z.angle(); }},
    {"polar", [](const Inputs& in) { return ml::polar(in.positive, in.x); }},
    {"conj", [](const Inputs& in) { return ml::conj_physical(in.z); }},
    {"fft", [](const Inputs& in) { return ml::fft::fft(in.z); }},
    {"fft2", [](const Inputs& in) { return ml::fft::fft2(in.z); }},
    {"rfft", [](const Inputs& in) { return ml::fft::rfft(in.x); }},
    {"irfft", [](const Inputs& in) { return ml::fft::irfft(in.z, in.side); }},
    {"rfft2", [](const Inputs& in) { return ml::fft::rfft2(in.x); }},
    {"fftshift", [](const Inputs& in) { return ml::fft::fftshift(in.x); }},
    {"stft",
     [](const Inputs& in) {
       return ml::stft(in.x, in.side / 2, in.side / 8, in.side / 2, in.window, false, true, true);
     }},
    {"istft",
     [](const Inputs& in) {
       return ml::istft(in.z.narrow(0, 0, in.side / 4 + 1), in.side / 2, in.side / 8, in.side / 2, in.window);
     }},
    {"quantile", [](const Inputs& in) { return ml::quantile(in.x, 0.3, 1); }},
    {"mode", [](const Inputs& in) { return std::get<0>(ml::mode(in.counts)); }},
    {"bucketize", [](const Inputs& in) { return ml::bucketize(in.x, in.window.narrow(0, 0, in.side / 4)); }},
    {"histc", [](const Inputs& in) { return ml::histc(in.x.detach(), 100); }},
    {"isin", [](const Inputs& in) { return ml::isin(in.positions, in.indices); }},
    {"cov", [](const Inputs& in) { return ml::cov(in.weight); }},
    {"corrcoef", [](const Inputs& in) { return ml::corrcoef(in.weight); }},
    {"tensor_split", [](const Inputs& in) { return ml::tensor_split(in.x, 3)[1]; }},
    {"tril_indices", [](const Inputs& in) { return ml::tril_indices(in.side, in.side); }},
    {"rot90", [](const Inputs& in) { return ml::rot90(in.x); }},
    {"unique_dim", [](const Inputs& in) { return std::get<0>(ml::unique_dim(in.counts, 0)); }},
    {"unique_runs", [](const Inputs& in) { return std::get<0>(ml::unique_consecutive(in.counts)); }},
    {"left_shift", [](const Inputs& in) { return ml::bitwise_left_shift(in.positions, in.counts); }},
    {"trapezoid", [](const Inputs& in) { return ml::trapezoid(in.x, in.row); }},
    {"ndtr", [](const Inputs& in) { return ml::special_ndtr(in.x); }},
    {"i0", [](const Inputs& in) { return ml::i0(in.x); }},
    {"polygamma", [](const Inputs& in) { return ml::polygamma(1, in.positive); }},
    {"solve", [](const Inputs& in) { return ml::linalg_solve(in.symmetric, in.x); }},
    {"cholesky", [](const Inputs& in) { return ml::linalg_cholesky(in.symmetric); }},
    {"eigh", [](const Inputs& in) { return std::get<0>(ml::linalg_eigh(in.symmetric)); }},
    {"svd", [](const Inputs& in) { return std::get<1>(ml::linalg_svd(in.symmetric, false)); }},
    {"qr", [](const Inputs& in) { return std::get<1>(ml::linalg_qr(in.symmetric)).square(); }},
    {"lu", [](const Inputs& in) { return std::get<2>(ml::linalg_lu(in.symmetric)); }},
    {"logdet", [](const Inputs& in) { return ml::logdet(in.symmetric); }},
    {"lstsq", [](const Inputs& in) { return std::get<0>(ml::linalg_lstsq(in.weight.t(), in.row)); }},
    {"pinv", [](const Inputs& in) { return ml::linalg_pinv(in.weight); }},
    {"matrix_rank", [](const Inputs& in) { return ml::linalg_matrix_rank(in.weight); }},
    {"eig", [](const Inputs& in) { return std::get<0>(ml::linalg_eig(in.corner(in.x))).abs().sum(); }},
    {"matrix_exp", [](const Inputs& in) { return ml::linalg_matrix_exp(in.corner(in.y) / 8); }},
    {"matrix_power", [](const Inputs& in) { return ml::linalg_matrix_power(in.corner(in.y) / 8, 5); }},
    {"small_inverses", [](const Inputs& in) { return ml::linalg_inv(in.small_matrices); }},
    {"small_cholesky", [](const Inputs& in) { return ml::linalg_cholesky(in.small_matrices); }},
    {"small_eigh", [](const Inputs& in) { return std::get<0>(ml::linalg_eigh(in.small_matrices)); }},
    {"small_svd", [](const Inputs& in) { return std::get<1>(ml::linalg_svd(in.small_matrices)); }},
    {"small_qr", [](const Inputs& in) { return std::get<1>(ml::linalg_qr(in.small_matrices)).square(); }},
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
  for (const Tensor& tensor : tensors)
    total +=
        (tensor.is_complex() ? tensor.abs() : tensor).detach().to(ml::kFloat32).abs().sum().item<double>();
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
  const Tensor result = op.run(inputs).detach();
  const Tensor seed = result.is_complex() ? result + 1 : result.sigmoid();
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
