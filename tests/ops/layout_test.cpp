// That convolutions keep their results channels-last must not show.
#include <atomic>
#include <functional>
#include <random>
#include <thread>

#include "support/catch.hpp"
#include "support/concealed.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

// Small whole numbers, so that no order of additions rounds.
Tensor whole_numbers(IntArrayRef sizes) { return randint(-2, 3, sizes).to(kFloat32); }

// Runs the same random steps on whatever it is given, and notes all that a program could see.
class RandomProgram {
 public:
  RandomProgram(unsigned seed, const Tensor& start) : random_(seed), values_{start} {}

  std::vector<Numbers> run() {
    for (int step = 0; step < 14; ++step) {
      const Tensor x = pick();
      try {
        const int64_t kind = below(10);
        if (kind < 7) values_.push_back(kind < 4 ? view_of(x) : computed_from(x));
        if (kind == 7 || kind == 8) write_to(x);
        if (kind == 9) read_raw(x);
      } catch (const Error&) {
        seen_.emplace_back();
      }
    }
    for (const Tensor& value : values_) note(value);
    return seen_;
  }

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % std::max<int64_t>(bound, 1)); }
  Tensor pick() { return values_[below(std::ssize(values_))]; }

  Tensor view_of(const Tensor& x) {
    const int64_t dim = below(x.dim()), other = below(x.dim()), start = below(x.size(dim));
    switch (below(10)) {
      case 0: return x.transpose(dim, other);
      case 1: return x.slice(dim, start, std::nullopt, 1 + below(2));
      case 2: return x.select(dim, start);
      case 3: return x.flatten(std::min(dim, other), std::max(dim, other));
      case 4: return x.view({x.size(0), -1});
      case 5: return x.unflatten(dim, {2, -1});
      case 6: return x.unsqueeze(dim).detach();
      case 7: return x.unfold(dim, 2, 1);
      case 8: return x.diagonal(0, dim, other);
      default: return x.as_strided({2, 3}, {1 + below(9), 1 + below(3)});
    }
  }

  Tensor computed_from(const Tensor& x) {
    const int64_t dim = below(x.dim());
    switch (below(11)) {
      case 0: return x.contiguous();
      case 1: return x.clone();
      case 2: return (x + 1).relu();
      case 3: return x - pick();
      case 4: return cat({x, x}, dim);
      case 5: return x.sum(dim, true);
      case 6: return max_pool2d(x, 2, 1);
      case 7: return conv2d(x, ones({3, x.size(-3), 1, 1}));
      case 8: return pad(x, {1, 0});
      case 9: return x.to(kFloat64).to(kFloat32).flip(dim);
      default: return x.reshape({-1, x.size(-1)});
    }
  }

  void write_to(const Tensor& x) {
    switch (below(6)) {
      case 0: x.fill_(below(5)); break;
      case 1: x.add_(1); break;
      case 2: x.copy_(pick()); break;
      case 3: x.sub_(pick()); break;
      case 4: x.index_fill_(0, zeros({1}, kInt64), 7); break;
      default: x.data_ptr<float>()[0] += 3;
    }
  }

  void read_raw(const Tensor& x) {
    const float* first = x.data_ptr<float>();
    seen_.emplace_back(first, first + core::span_of(x.sizes(), x.strides()));
  }

  void note(const Tensor& x) {
    seen_.push_back(numbers(x));
    const std::string text = x.numel() < 30 ? to_string(x) : "";
    seen_.emplace_back(text.begin(), text.end());
    Numbers& facts = seen_.emplace_back(x.strides().begin(), x.strides().end());
    facts.push_back(static_cast<double>(x.storage_offset()));
    facts.push_back(x.is_contiguous() ? 1 : 0);
    for (const Tensor& other : values_) facts.push_back(x.is_alias_of(other) ? 1 : 0);
  }

  std::mt19937 random_;
  std::vector<Tensor> values_;
  std::vector<Numbers> seen_;
};

}  // namespace

TEST_CASE("random programs cannot tell a convolution's result from its row-major twin", "[layout]") {
  manual_seed(1);
  for (unsigned seed = 0; seed < 1500; ++seed) {
    const int64_t batch = 1 + seed % 2, channels = 1 + seed / 2 % 4, height = 2 + seed / 8 % 3;
    const Tensor result = conv2d(whole_numbers({batch, 2, height, 5}), whole_numbers({channels, 2, 2, 2}));
    const Tensor twin = tensor(result.to_vector<float>()).view(result.sizes()).clone();
    CAPTURE(seed);
    REQUIRE(lies_channels_last(result));
    REQUIRE((RandomProgram(seed, result).run() == RandomProgram(seed, twin).run()));
  }
}

TEST_CASE("activations stay channels-last through a network, its views and its writes", "[layout]") {
  const Tensor convolved = conv2d(randn({2, 3, 8, 8}), randn({6, 3, 3, 3}, requires_grad()));
  const Tensor normalized = batch_norm(convolved, {}, {}, {}, {}, true);
  normalized.add_(convolved).relu_();
  const Tensor pooled = max_pool2d(cat({normalized, convolved.chunk(2, 1)[1] * 2}, 1), 2);
  CHECK(numbers(convolved[1][2][3][4]) == Numbers{convolved[1][2][3][4].item<double>()});
  const Tensor gradient = autograd::grad(pooled.mean({2, 3}).square().sum(), convolved)[0];
  for (const Tensor& value : {convolved, normalized, pooled, gradient}) {
    CHECK(value.is_contiguous());
    CHECK(lies_channels_last(value));
  }
}

TEST_CASE("results show the strides that libtorch gives them", "[layout]") {
  const Tensor plain = ones({2, 3, 4, 4}), last = ones({2, 4, 4, 3}).permute({0, 3, 1, 2});
  const Tensor weight = ones({3, 3, 1, 1});
  const Sizes row_major{48, 16, 4, 1}, channels_last{48, 1, 12, 3};
  for (const Tensor& y : {conv2d(plain, weight), max_pool2d(plain, 1), softmax(last, 1),
                          layer_norm(last, {4}), instance_norm(last), conv2d(plain, weight) + last,
                          cat({last[0][0].expand({1, 3, 4, 4}), plain.slice(0, 1)})})
    CHECK(y.strides().vec() == row_major);
  for (const Tensor& y : {conv2d(last, weight), conv_transpose2d(last, weight), avg_pool2d(last, 1),
                          group_norm(last, 3), last + conv2d(plain, weight), cat({last}), pad(last, {0, 0})})
    CHECK(y.strides().vec() == channels_last);
  CHECK(sigmoid(conv2d(plain, weight).permute({0, 2, 3, 1})).strides().vec() == Sizes{48, 4, 1, 16});
  CHECK(conv1d(ones({2, 4, 3}).transpose(1, 2), ones({3, 3, 1})).is_contiguous());
}

TEST_CASE("a write through flatten reaches a convolution's result", "[layout]") {
  const Tensor y = conv2d(ones({2, 3, 6, 6}), ones({4, 3, 3, 3})).relu();
  y.flatten(1)[0] = 0;
  CHECK(numbers(y.sum({1, 2, 3})) == Numbers{0, 27 * 64});
}

TEST_CASE("raw memory is row-major where the strides say so", "[layout]") {
  const Tensor y = conv2d(randn({2, 3, 6, 6}), randn({4, 3, 3, 3}));
  const Tensor z = sigmoid(y.permute({0, 2, 3, 1})).permute({0, 3, 1, 2});
  const std::vector<float> values = z.to_vector<float>();
  CHECK(std::equal(values.begin(), values.end(), z.data_ptr<float>()));
  const Numbers before = numbers(y);
  CHECK(numbers(y.as_strided(y.sizes(), y.strides())) == before);
}

TEST_CASE("a saved value survives being revealed", "[layout]") {
  manual_seed(2);
  const Tensor x = randn({2, 3, 5, 5}), weight = randn({4, 3, 3, 3}, requires_grad());
  const Tensor y = conv2d(x, weight).tanh(), loss = (y * arange(3)).sum();
  const Tensor expected = autograd::grad(loss, weight, {}, true)[0];
  y.data_ptr();
  CHECK(allclose(autograd::grad(loss, weight)[0], expected));
}

TEST_CASE("threads read one result through kernels, views and pointers at once", "[layout]") {
  manual_seed(3);
  const Tensor x = whole_numbers({4, 2, 24, 24}), weight = whole_numbers({8, 2, 1, 1});
  const std::vector<float> expected = conv2d(x, weight).to_vector<float>();
  const std::array<std::function<bool(const Tensor&)>, 3> readers{
      [&](const Tensor& y) { return (y + 0).to_vector<float>() == expected; },
      [&](const Tensor& y) {
        return (y.view({4, -1}) * 1).to_vector<float>() == expected;
      },
      [&](const Tensor& y) { return std::equal(expected.begin(), expected.end(), y.data_ptr<float>()); }};
  std::atomic<int> wrong = 0;
  for (int round = 0; round < 30; ++round) {
    const Tensor y = conv2d(x, weight);
    std::vector<std::thread> threads;
    for (const int reader : {0, 0, 1 + round % 2, 0, 1})
      threads.emplace_back([&, reader] { wrong += readers[reader](y) ? 0 : 1; });
    for (std::thread& thread : threads) thread.join();
  }
  CHECK(wrong == 0);
}
