#include <algorithm>
#include <cmath>
#include <random>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

using Tensors = std::vector<Tensor>;

// A smooth function of square matrices and a row, drawn from a seed as it runs. `values_` never change.
// `windows_` are buffers and their views, which are written in place and outlive the writes.
class Program {
 public:
  Program(unsigned seed, const Tensors& inputs, Numbers& hook_log)
      : random_(seed), size_(inputs[0].size(0)), values_(inputs), hook_log_(hook_log) {
    windows_ = {inputs[0].clone(), full_like(inputs[0], 0.3), inputs[1].t().clone()};
  }

  Tensor loss() {
    run_block(8 + pick(24), 0);
    Tensor total = sin(values_.back()).mean();
    for (int term = 0; term < 4; ++term)
      total = total + sin(any_of(term % 2 == 0 ? windows_ : values_) + term).mean();
    return total + values_[0].mean();
  }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(random_() % static_cast<uint64_t>(count)); }
  Tensor any_of(const Tensors& pool) { return pool[pick(std::ssize(pool))]; }

  static Tensor fit(const Tensor& value, IntArrayRef sizes) {
    int64_t count = 1;
    for (const int64_t size : sizes) count *= size;
    if (value.sizes() == sizes || value.dim() == 0) return value.expand(sizes);
    return value.flatten().repeat(count / value.numel() + 1).slice(0, 0, count).view(sizes);
  }

  // Now and then a window is read without a copy, so a later write may have to end in an error.
  Tensor operand() {
    if (pick(3) > 0) return pick(2) == 0 ? values_.back() : any_of(values_);
    const Tensor window = fit(any_of(windows_), {size_, size_});
    return pick(16) == 0 ? window : window.clone();
  }
  Tensor matrix() { return operand().expand({size_, size_}); }

  Tensor compute() {
    const Tensor a = operand(), b = operand();
    const auto cosine_rule = [](TensorList x, TensorList, TensorList dy) {
      return Tensors{-dy[0] * sin(x[0])};
    };
    const int64_t dim = pick(2);
    switch (pick(14)) {
      case 0: return tanh(a);
      case 1: return sin(a * b);
      case 2: return a - b * 0.5;
      case 3: return sigmoid(-a) * a;
      case 4: return a / (b.square() + 1);
      case 5: return matmul(matrix(), values_[dim]) / size_;
      case 6: return tanh(matmul(matrix(), values_[dim].t()) / size_);
      case 7: return softmax(matrix(), dim) + b;
      case 8: return matrix().mean(dim, pick(2) == 0);
      case 9: return matrix().t();
      case 10: return matrix().index_select(dim, remainder(arange(size_) * 2, size_));
      case 11: return any_of(matrix().unbind(dim)) + a;
      case 12: return checkpoint([x = a.clone(), y = b.clone()] { return tanh(x * y).mul_(2).sin_(); });
      default:
        return autograd::custom_op(
            "cosine", a, [](TensorList x) { return Tensors{cos(x[0])}; }, cosine_rule)[0];
    }
  }

  Tensor view_of(const Tensor& window) {
    if (window.dim() == 0) return window.unsqueeze(0);
    const int64_t dim = pick(window.dim()), start = pick(window.size(dim));
    switch (pick(6)) {
      case 0: return window.select(dim, start);
      case 1: return window.slice(dim, start, {}, 1 + pick(2));
      case 2: return window.transpose(0, -1);
      case 3: return any_of(window.chunk(2, dim));
      case 4: return window.dim() == 2 ? window.diagonal() : window.unsqueeze(dim);
      default: return window.reshape(-1);
    }
  }

  void write(const Tensor& window) {
    const Tensor source = fit(pick(3) == 0 ? any_of(windows_) : operand(), window.sizes());
    switch (pick(7)) {
      case 0: window.copy_(source); break;
      case 1: window.add_(source, -0.5); break;
      case 2: window.mul_(cos(source.clone())); break;
      case 3: window.sin_(); break;
      case 4: window.fill_(0.25); break;
      case 5: pick(4) == 0 ? window.tanh_() : window.mul_(0.5); break;
      default: window.unsqueeze(0).index_put_({tensor({0, 0})}, source * 0.3, true);
    }
  }

  // The hooks leave the gradient as it is, so that finite differences still apply.
  void observe(const Tensor& value) {
    const int64_t kind = pick(3);
    if (!value.requires_grad() || value.is_leaf()) return;
    if (kind == 0) return value.retain_grad();
    value.register_hook([&log = hook_log_, kind](const Tensor& gradient) {
      log.push_back(gradient.sum().item<double>());
      return kind == 1 ? Tensor() : gradient.mul_(2) / 2;
    });
  }

  void run_block(int64_t length, int depth) {
    for (int64_t i = 0; i < length; ++i) {
      const int64_t kind = pick(16);
      if (kind < 7) {
        values_.push_back(compute());
      } else if (kind < 10) {
        windows_.push_back(view_of(any_of(windows_)));
      } else if (kind < 14) {
        write(any_of(windows_));
      } else if (kind == 14) {
        observe(any_of(pick(2) == 0 ? values_ : windows_));
      } else if (depth < 2) {
        cell("block", [&] { run_block(1 + pick(10), depth + 1); });
      }
    }
  }

  std::mt19937 random_;
  int64_t size_;
  Tensors values_, windows_;
  Numbers& hook_log_;
};

struct Outcome {
  bool is_refused = false;
  double loss = 0;
  Tensor gradient;
  Numbers hook_log;
};

// `point` holds all the inputs. At the second order, the loss is a function of the program's gradient.
Outcome run(unsigned seed, const Tensor& point, int order, PlanMode mode, int thread_count) {
  const Plans plans(mode);
  const ThreadCount threads(thread_count);
  Tensors inputs = point.split(point.size(1));
  for (Tensor& input : inputs) input = input.clone().requires_grad_();
  Outcome outcome;
  Tensor loss = Program(seed, inputs, outcome.hook_log).loss();
  try {
    if (order == 2) {
      for (const Tensor& slope : autograd::grad(Tensor(loss), inputs, {}, true, true, true))
        loss = slope.defined() ? loss + sin(slope * point.size(1)).sum() : loss;
    }
    loss.backward();
  } catch (const Error& error) {
    CHECK_THAT(error.what(), ContainsSubstring("changed in place"));
    return {.is_refused = true};
  }
  for (Tensor& input : inputs) input = input.grad().defined() ? input.grad() : zeros_like(input);
  outcome.loss = loss.item<double>();
  outcome.gradient = cat(inputs);
  return outcome;
}

// Returns whether the program has a gradient, rather than a write that destroys a saved value.
bool check_program(unsigned seed, int64_t size) {
  INFO("seed " << seed << ", size " << size);
  manual_seed(seed);
  const Tensor point = rand({2 * size + 1, size}, kFloat64) * 2 - 1, direction = rand_like(point) * 2 - 1;
  const int order = seed % 3 == 0 ? 2 : 1;
  const Outcome plain = run(seed, point, order, PlanMode::Never, 1);
  const Outcome threaded = run(seed, point, order, PlanMode::Always, 3);
  REQUIRE(threaded.is_refused == plain.is_refused);
  if (plain.is_refused) return false;
  CHECK(allclose(threaded.gradient, plain.gradient, 1e-9, 1e-12));

  for (const Tensor& at : {point, point.to(kFloat32)}) {
    const Outcome unplanned = at.is_same(point) ? plain : run(seed, at, order, PlanMode::Never, 1);
    const Outcome planned = run(seed, at, order, PlanMode::Always, 1);
    CHECK(equal(planned.gradient, unplanned.gradient));
    CHECK(planned.hook_log == unplanned.hook_log);
  }

  constexpr double kStep = 1e-6;
  const auto loss_at = [&](double step) {
    return run(seed, point + direction * step, order, PlanMode::Auto, 1).loss;
  };
  const double slope = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
  CHECK((plain.gradient * direction).sum().item<double>() == Approx(slope).epsilon(1e-5).margin(1e-7));
  return true;
}

// Only large matrices are split among threads.
void check_programs(unsigned first, unsigned count) {
  const int64_t before = stats().live_bytes;
  unsigned differentiated = 0;
  for (unsigned seed = first; seed < first + count; ++seed)
    differentiated += check_program(seed, seed % 50 == 49 ? 260 : 2 + seed % 4) ? 1 : 0;
  CHECK(2 * differentiated > count);
  CHECK(stats().live_bytes == before);
}

}  // namespace

TEST_CASE(
    "random programs have one gradient, with plans or without, on any threads and by finite differences") {
  check_programs(0, kIsSanitized ? 12 : 100);
}

TEST_CASE("many more random programs", "[.soak]") { check_programs(1000, 10'000); }
