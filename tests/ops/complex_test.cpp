// What the op table cannot say of complex tensors: dtypes, aliasing, complex leaves, and refusals.
#include <complex>
#include <numbers>

#include "support/catch.hpp"
#include "support/op_table.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;
using Z = std::complex<double>;

TEST_CASE("complex dtypes are promoted as in PyTorch") {
  const Tensor z = ones(2, kComplex64);
  CHECK((z * ones(2, kFloat64)).dtype() == kComplex128);
  CHECK((z * ones({}, kFloat64)).dtype() == kComplex64);
  CHECK((ones(2, kFloat64) * Z(0, 1)).dtype() == kComplex128);
  CHECK((ones(2) * ones({}, kComplex128)).dtype() == kComplex64);
  CHECK((arange(2) + Z(0, 1)).dtype() == kComplex64);
  CHECK(tensor({Z(1, 2), 3}).dtype() == kComplex64);
}

TEST_CASE("complex numbers pass in and out, and print as in PyTorch") {
  const std::vector<Z> values{{1.5, -2}, {0, 0.25}};
  const Tensor z = tensor(values);
  CHECK(z.to_vector<Z>() == values);
  CHECK(z[0].item<Z>() == values[0]);
  CHECK(to_string(z.to(kComplex64)) == "tensor([1.5000-2.0000j, 0.0000+0.2500j])");
}

TEST_CASE("the parts of a complex tensor are views of it") {
  const Tensor z = zeros({2, 2}, kComplex128);
  imag(z.t()[0]).fill_(3);
  view_as_complex(view_as_real(z))[1].add_(Z(1, 1));
  CHECK(z.to_vector<Z>() == std::vector<Z>{{0, 3}, {0, 0}, {1, 4}, {1, 1}});
  CHECK_THROWS_WITH(view_as_complex(ones({2, 3}).t()), ContainsSubstring("not adjacent"));
}

TEST_CASE("a complex leaf has the gradients of its parts, at any order of plans") {
  const Tensor z = tensor({Z(1, 2), Z(0, 0), Z(-3, 0.5)}, dtype(kComplex128).requires_grad(true));
  for (int pass = 1; pass <= 4; ++pass) {
    // Writes to a product and into a buffer are recorded.
    const Tensor buffer = zeros(4, kComplex128);
    buffer.slice(0, 1).copy_(matmul(z, eye(3, kComplex128)).mul_(Z(0, 1)));
    (abs(buffer).square().sum() + imag(z * Z(1, 0)).sum() + real(z * Z(1, 5)).sum()).backward();
    CHECK(allclose(z.grad(), pass * (2 * z + Z(1, -4))));
  }
}

TEST_CASE("jit tells complex constants apart") {
  Z factor(1, 2);
  const auto scaled = jit([&](const Tensor& z, Scalar number) { return z * number * factor; });
  const Tensor z = ones(1, kComplex128);
  CHECK(scaled(z, Z(1, 1)).item<Z>() == Z(1, 1) * Z(1, 2));
  CHECK(scaled(z, Z(1, 2)).item<Z>() == Z(1, 2) * Z(1, 2));
}

TEST_CASE("jit returns views between complex numbers and their parts") {
  const auto parts = [](const Tensor& z) { return imag((z * z).t()).slice(1, 1); };
  const auto numbers_of = [](const Tensor& pairs) { return view_as_complex(pairs)[1]; };
  const Tensor z = randn({3, 2}, dtype(kComplex128).requires_grad(true)), pairs = randn({2, 3, 2});
  CHECK(equal(jit(parts)(z), parts(z)));
  CHECK(allclose(autograd::grad(jit(parts)(z).sum(), z)[0], autograd::grad(parts(z).sum(), z)[0]));
  jit(numbers_of)(pairs).fill_(Z(1, 2));
  CHECK(numbers(pairs[1]) == Numbers{1, 2, 1, 2, 1, 2});
}

TEST_CASE("a complex product rounds alike wherever an element lies") {
  for (const Dtype dtype : {kComplex64, kComplex128}) {
    const Tensor a = randn(64, dtype), b = randn(64, dtype), product = a * b, quotient = a / b;
    for (int64_t i = 0; i < 64; ++i)
      CHECK((equal(a[i] * b[i], product[i]) && equal(a[i] / b[i], quotient[i])));
  }
}

TEST_CASE("no op drops an imaginary part silently") {
  const Tensor z = randn({2, 2}, dtype(kComplex64).requires_grad(true));
  const std::vector<Tensor (*)(const Tensor&)> ops{[](const Tensor& x) { return x.to(kFloat32); },
                                                   [](const Tensor& x) { return floor(x); },
                                                   [](const Tensor& x) { return relu(x); },
                                                   [](const Tensor& x) { return x.max(); },
                                                   [](const Tensor& x) { return x.prod(); },
                                                   [](const Tensor& x) { return x.softmax(0); },
                                                   [](const Tensor& x) { return x.median(); },
                                                   [](const Tensor& x) { return x.argsort(); },
                                                   [](const Tensor& x) { return x < 0; },
                                                   [](const Tensor& x) { return x.clamp(0, 1); },
                                                   [](const Tensor& x) { return nan_to_num(x); },
                                                   [](const Tensor& x) { return linalg_det(x); },
                                                   [](const Tensor& x) { return x.logsumexp(0); },
                                                   [](const Tensor& x) { return mse_loss(x, x); },
                                                   [](const Tensor& x) { return hardtanh(x); },
                                                   [](const Tensor& x) { return avg_pool1d(x, 2); },
                                                   [](const Tensor& x) { return max_pool1d(x, 2); },
                                                   [](const Tensor& x) { return layer_norm(x, 2); },
                                                   [](const Tensor& x) {
                                                     return ones({2, 2}).add_(x);
                                                   },
                                                   [](const Tensor&) { return ones(2).fill_(Z(0, 1)); }};
  for (const auto& op : ops) {
    CAPTURE(&op - ops.data());
    CHECK_THROWS_AS(op(z), Error);
  }
  CHECK_THROWS_WITH(z.sum().item<double>(), ContainsSubstring("expected a real number"));
  CHECK_THROWS_WITH(z.sum().backward(), ContainsSubstring("make the loss real"));
  CHECK_THROWS_WITH(real(z * 2).relu_(), ContainsSubstring("clone() the view"));
}

TEST_CASE("normal complex numbers have independent parts and a variance of one") {
  const Tensor z = randn(20000, kComplex64);
  CHECK(var(z).item<double>() == Approx(1).margin(0.03));
  CHECK(abs(mean(z * z)).item<double>() < 0.03);
}

TEST_CASE("transforms of every short length match the matrix of the definition") {
  for (int64_t n = 1; n <= 64; ++n) {
    CAPTURE(n);
    const Tensor k = arange(n, kFloat64), x = randn({3, n}, kFloat64);
    const Tensor matrix = polar(ones({}, kFloat64), outer(k, k) * (-2 * std::numbers::pi / n));
    const Tensor expected = matmul(x.to(kComplex128), matrix);
    CHECK(allclose(fft::fft(x), expected, 0, 1e-11));
    CHECK(allclose(fft::rfft(x), expected.narrow(1, 0, n / 2 + 1), 0, 1e-11));
    CHECK(allclose(fft::irfft(expected, n), x, 0, 1e-11));
  }
}

TEST_CASE("a signal has the same transform wherever it lies in a batch") {
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    const Tensor x = randn({12, 3, 37}, dtype), z = complex(x, x.flip(0));
    for (const int64_t dim : {0, 1, 2}) {
      CAPTURE(dtype, dim);
      // A lone signal takes no part in a pack.
      const auto agrees = [dim](const Tensor& batch, const auto& transform) {
        std::vector<Tensor> alone;
        for (const Tensor& signal : batch.movedim(dim, -1).flatten(0, 1).unbind())
          alone.push_back(transform(signal, 0));
        return equal(transform(batch, dim).movedim(dim, -1).flatten(0, 1), stack(alone));
      };
      CHECK(agrees(z, [](const Tensor& s, int64_t along) { return fft::ifft(s, {}, along); }));
      CHECK(agrees(x, [](const Tensor& s, int64_t along) { return fft::rfft(s, {}, along); }));
      CHECK(agrees(z.slice(2, 0, 37, 2),
                   [](const Tensor& s, int64_t along) { return fft::irfft(s, {}, along); }));
    }
  }
}

TEST_CASE("complex sums and products agree with those of the parts at every shape") {
  for (const int64_t length : {1, 7, 2500}) {
    CAPTURE(length);
    const Tensor a = randn({2, 3, length}, kComplex128), b = randn({length, 5}, kComplex128);
    CHECK(allclose(a.sum(2), complex(real(a).sum(2), imag(a).sum(2)), 0, 1e-11));
    const Tensor expected = (a.unsqueeze(-1) * b).sum(2);
    CHECK(allclose(matmul(a, b), expected, 0, 1e-11));
    CHECK(allclose(matmul(a, b.expand({2, length, 5})), expected, 0, 1e-11));
  }
}

TEST_CASE("index_add takes a complex alpha") {
  const Tensor sums = index_add(zeros(1, kComplex128), 0, zeros(2, kInt64), ones(2, kComplex128), Z(1, 2));
  CHECK(sums.item<Z>() == Z(2, 4));
}

TEST_CASE("an op that is made of others refuses complex numbers in its own name") {
  const Tensor z = ones({1, 2}, kComplex64);
  CHECK_THROWS_WITH(mse_loss(z, z), ContainsSubstring("mse_loss: not defined"));
  CHECK_THROWS_WITH(logsumexp(z, 1), ContainsSubstring("logsumexp: not defined"));
  CHECK_THROWS_WITH(clamp(z, 0, 1), ContainsSubstring("clamp: not defined"));
  CHECK_THROWS_WITH(max_pool1d(z, 2), ContainsSubstring("max_pool1d: not defined"));
}

TEST_CASE("transforms refuse what has no answer") {
  CHECK_THROWS_WITH(fft::fft(ones(4), 0), ContainsSubstring("length"));
  CHECK_THROWS_WITH(fft::fft(ones(4), {}, 0, "unit"), ContainsSubstring("norm"));
  CHECK_THROWS_WITH(fft::rfft(ones(4, kComplex64)), ContainsSubstring("real tensor"));
  CHECK_THROWS_AS(fft::fftn(ones({2, 2}), {}, {0, -2}), Error);
  CHECK_THROWS_WITH(istft(ones({5, 4}, kComplex64), 8, 8, 8, hann_window(8)),
                    ContainsSubstring("more than zero"));
}

TEST_CASE("every op of the table refuses complex operands, or has the right values and gradients", "[long]") {
  int accepting = 0;
  for (const op_table::OpCase& op : op_table::cases()) {
    // A complex signal has twice the bins.
    if (!op.differentiable() || op.name == "stft") continue;
    INFO(op.name);
    const std::vector<Tensor> reals = op.inputs();
    // The real operands are followed by an imaginary part for each of the floating-point ones.
    const auto run = [&](const std::vector<Tensor>& parts) {
      std::vector<Tensor> operands;
      for (size_t i = 0, next = reals.size(); i < reals.size(); ++i)
        operands.push_back(parts[i].is_floating_point() ? complex(parts[i], parts[next++]) : parts[i]);
      return std::vector{op.run(operands)};
    };
    std::vector<Tensor> parts = reals;
    for (const Tensor& operand : reals) {
      if (operand.is_floating_point()) parts.push_back(zeros_like(operand));
    }
    Tensor result;
    try {
      result = run(parts)[0];
    } catch (const Error&) {
      continue;
    }
    ++accepting;
    CHECK(allclose(result.to(kComplex128), op.run(reals).to(kComplex128), 1e-9, 1e-9));
    if (!op.is_sampled(16)) continue;
    for (size_t i = reals.size(); i < parts.size(); ++i) parts[i].uniform_(0.05, 0.2);
    for (const Tensor& part : parts) part.requires_grad_(part.is_floating_point());
    CHECK(autograd::gradcheck(run, parts));
  }
  CHECK(accepting > 100);
}

TEST_CASE("l1_loss and normalize measure complex numbers by their magnitude") {
  const Tensor z = full(1, Z(3, 4), kComplex128);
  CHECK(l1_loss(z, zeros_like(z)).item<double>() == Approx(5));
  CHECK(std::abs(normalize(z, 2, 0).item<Z>() - Z(0.6, 0.8)) < 1e-12);
}
