#include "kernels/product/gemm.hpp"
#include "kernels/onednn/cache.hpp"

#include <array>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "kernels/product/gemm_onednn.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace {

using namespace eagre::kernels;

enum class Order : uint8_t { Rows, Columns, Gapped, Repeated };
enum class Addend : uint8_t { None, Bias, Result, Other };

struct Form {
  int64_t rows, columns, depth;
  Order left = Order::Rows;
  Order right = Order::Rows;
  Addend addend = Addend::None;
};

// Small whole numbers, whose products are exact in any order, with NaN in the gaps.
template <class T>
struct Operand {
  Operand(int64_t rows, int64_t columns, Order order, std::minstd_rand& random) {
    const std::array<std::array<int64_t, 2>, 4> strides{
        {{columns + 3, 1}, {1, rows + 1}, {2 * columns + 1, 2}, {0, 1}}};
    const auto [row_stride, column_stride] = strides[static_cast<size_t>(order)];
    memory.assign(rows * row_stride + columns * column_stride + 1, NAN);
    matrix = {memory.data(), row_stride, column_stride};
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column)
        matrix(row, column) = static_cast<T>(random() % 9) - 4;
    }
  }

  std::vector<T> memory;
  Matrix<T> matrix;
};

// The result is checked through a weighted sum of each row, which takes no second product.
template <class T>
std::vector<double> times(const Matrix<const T>& matrix, int64_t rows, const std::vector<double>& weights) {
  std::vector<double> sums(rows);
  for (int64_t row = 0; row < rows && matrix.data != nullptr; ++row) {
    const T* element = &matrix(row, 0);
    for (const double weight : weights)
      sums[row] += weight * *std::exchange(element, element + matrix.column_stride);
  }
  return sums;
}

template <class T>
void by_default(const Gemm<T>& product) {
  gemm(product);
}

template <class T>
void check_product(const Form& form, void (*multiply)(const Gemm<T>&) = &by_default<T>) {
  INFO(form.rows << " x " << form.columns << " x " << form.depth << ", orders " << int(form.left)
                 << int(form.right) << ", addend " << int(form.addend));
  std::minstd_rand random(form.rows * 31 + form.columns);
  const Operand<T> left(form.rows, form.depth, form.left, random);
  const Operand<T> right(form.depth, form.columns, form.right, random);
  const Operand<T> other(form.rows, form.columns, form.addend == Addend::Bias ? Order::Repeated : Order::Rows,
                         random);
  const Operand<T> result(form.rows, form.columns, Order::Rows, random);
  Gemm<T> product{form.rows, form.columns, form.depth, left.matrix, right.matrix, result.matrix};
  if (form.addend != Addend::None)
    product.addend = form.addend == Addend::Result ? result.matrix : other.matrix;

  std::vector<double> weights(form.columns);
  for (double& weight : weights) weight = static_cast<double>(1 + random() % 1000);
  std::vector<double> expected = times(product.left, form.rows, times(product.right, form.depth, weights));
  const std::vector<double> added = times(product.addend, form.rows, weights);
  for (int64_t row = 0; row < form.rows; ++row) expected[row] += added[row];

  multiply(product);
  CHECK(times<T>(result.matrix, form.rows, weights) == expected);
  int64_t gaps = 0;
  for (const T value : result.memory) gaps += std::isnan(value) ? 1 : 0;
  CHECK(gaps == std::ssize(result.memory) - form.rows * form.columns);
}

template <class T>
void check_all_orders(Form form, void (*multiply)(const Gemm<T>&) = &by_default<T>) {
  int addend = 0;
  for (const Order left : {Order::Rows, Order::Columns}) {
    for (const Order right : {Order::Rows, Order::Columns})
      check_product<T>({form.rows, form.columns, form.depth, left, right, static_cast<Addend>(addend++ % 3)},
                       multiply);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("products of any small size and layout are exact, and write only their result", "[gemm]",
                   float, double) {
  std::minstd_rand random(1);
  const auto size = [&] { return static_cast<int64_t>(random() % (random() % 2 == 0 ? 8 : 80)); };
  const auto order = [&] { return static_cast<Order>(random() % (random() % 2 == 0 ? 2 : 4)); };
  for (int i = 0; i < 1500; ++i)
    check_product<TestType>({size(), size(), size(), order(), order(), static_cast<Addend>(random() % 4)});
}

TEMPLATE_TEST_CASE("products that span blocks are exact on any number of threads", "[gemm][long]", float,
                   double) {
  const testing::ThreadCount threads(GENERATE(1, 2, 6));
  for (const Form& form :
       {Form{301, 150, 530}, Form{20, 700, 70}, Form{700, 10, 150}, Form{1, 650, 260}, Form{600, 2, 300},
        Form{5, 7, 17001}, Form{1, 1, 4517}, Form{33, 35, 1100}, Form{270, 1030, 130}}) {
    if (!testing::kIsSanitized)
      check_all_orders<TestType>(form);
    else if (form.rows * form.columns * form.depth < 2'000'000)
      check_product<TestType>(form);
  }
}

// On other CPUs, a oneDNN that is built without a further library may have only reference loops.
#ifdef __x86_64__
TEST_CASE("oneDNN computes products in every order, and never with its reference kernel", "[gemm]") {
  const testing::ThreadCount threads(GENERATE(1, 3));
  check_all_orders<float>({130, 70, 90}, [](const Gemm<float>& product) {
    REQUIRE(suits_onednn(product));
    CHECK(onednn_gemm(product));
  });
}

TEST_CASE("batches of any size share a few of oneDNN's kernels", "[gemm][long]") {
  eagre::empty_cache();
  check_product<float>({64, 32, 48}, [](const Gemm<float>& product) { onednn_gemm(product); });
  const int64_t one_kernel = onednn::cached_bytes();
  eagre::empty_cache();
  for (int64_t batch = 64; batch < 128; batch += 3) {
    const auto multiply = [](const Gemm<float>& product) { CHECK(gemm_mostly_with_onednn(product)); };
    check_product<float>({batch, 32, 48, Order::Rows, Order::Columns, Addend::Bias}, multiply);
    check_product<float>({32, 48, batch, Order::Columns, Order::Rows, Addend::Result}, multiply);
  }
  CHECK(onednn::cached_bytes() == 2 * 4 * one_kernel);
}
#endif

TEST_CASE("strides that only oneDNN's reference kernel takes are kept from it", "[gemm]") {
  for (const Order order : {Order::Gapped, Order::Repeated}) {
    check_product<float>({64, 64, 64, order}, [](const Gemm<float>& product) {
      CHECK_FALSE(suits_onednn(product));
      gemm(product);
    });
  }
}
