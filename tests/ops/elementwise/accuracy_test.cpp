// The vector functions against the C library, over the whole range of each float type.
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

struct Function {
  const char* name;
  Tensor (*op)(const Tensor&);
  long double (*exact)(long double);
  double ulps;
};

const std::vector<Function> kFunctions{
    {"exp", &eagre::exp, &expl, 2},           {"exp2", &eagre::exp2, &exp2l, 2},
    {"expm1", &eagre::expm1, &expm1l, 3},     {"log", &eagre::log, &logl, 2},
    {"log2", &eagre::log2, &log2l, 3},        {"log10", &eagre::log10, &log10l, 3},
    {"log1p", &eagre::log1p, &log1pl, 3},     {"tanh", &eagre::tanh, &tanhl, 6},
    {"erf", &eagre::erf, &erfl, 6},           {"erfc", &eagre::erfc, &erfcl, 8},
    {"sin", &eagre::sin, &sinl, 3},           {"cos", &eagre::cos, &cosl, 3},
    {"tan", &eagre::tan, &tanl, 6},           {"asin", &eagre::asin, &asinl, 4},
    {"acos", &eagre::acos, &acosl, 4},        {"atan", &eagre::atan, &atanl, 4},
    {"sinh", &eagre::sinh, &sinhl, 6},        {"cosh", &eagre::cosh, &coshl, 6},
    {"asinh", &eagre::asinh, &asinhl, 4},     {"acosh", &eagre::acosh, &acoshl, 4},
    {"atanh", &eagre::atanh, &atanhl, 4},     {"floor", &eagre::floor, &floorl, 0},
    {"ceil", &eagre::ceil, &ceill, 0},        {"trunc", &eagre::trunc, &truncl, 0},
    {"round", &eagre::round, &nearbyintl, 0},
};

// Every binade, the thresholds of overflow and underflow, the neighbourhood of one, and the special values.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{0, 0.5, 1, 2.5, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent; ++exponent) {
    values.push_back(std::ldexp(T(1.37), exponent));
    if (exponent < 0 && exponent > -Limits::digits) {
      for (const T side : {-1, 1}) values.push_back(1 + std::ldexp(side, exponent));
    }
  }
  for (int i = 1; i <= 2000; ++i) values.push_back(static_cast<T>(i * 0.00571));
  const T overflow = std::log(Limits::max());
  for (int i = -10; i < 400; ++i) values.push_back(overflow + static_cast<T>(i * 0.1013));
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  return values;
}

template <class T>
double ulps_between(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (actual == rounded || (std::isnan(actual) && std::isnan(rounded))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(rounded)) return Limits::infinity();
  const int exponent = std::ilogb(std::max(std::abs(rounded), Limits::min()));
  return static_cast<double>(std::abs(actual - exact) / std::ldexp(1.0L, exponent - Limits::digits + 1));
}

}  // namespace

TEMPLATE_TEST_CASE("the elementary functions are right to a few units in the last place", "", float, double) {
  const std::vector<TestType> inputs = arguments<TestType>();
  for (const Function& function : kFunctions) {
    const auto results = function.op(tensor(inputs)).template to_vector<TestType>();
    std::vector<double> errors(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
      errors[i] = ulps_between(results[i], function.exact(inputs[i]));
    const auto worst = std::ranges::max_element(errors) - errors.begin();
    INFO(function.name << "(" << inputs[worst] << ") gave " << results[worst]);
    CHECK(errors[worst] <= function.ulps);
  }
}

TEMPLATE_TEST_CASE("atan2 and pow are right for every pair of signs, zeros and infinities", "", float,
                   double) {
  using Limits = std::numeric_limits<TestType>;
  std::vector<TestType> values{0,
                               0.5,
                               1,
                               1.125,
                               2,
                               3,
                               701,
                               Limits::denorm_min(),
                               Limits::max(),
                               Limits::infinity(),
                               Limits::quiet_NaN()};
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  const Tensor second = tensor(values);
  for (const TestType first : values) {
    const Tensor firsts = full_like(second, first);
    const auto angles = atan2(firsts, second).to_vector<TestType>();
    const auto powers = pow(firsts, second).to_vector<TestType>();
    for (size_t i = 0; i < values.size(); ++i) {
      INFO(first << ", " << values[i]);
      CHECK(ulps_between(angles[i], atan2l(first, values[i])) <= 4);
      CHECK(ulps_between(powers[i], powl(first, values[i])) <= 1);
    }
  }
}

TEST_CASE("erfinv inverts erf from the smallest numbers to the last below one") {
  const Dtype dtype = GENERATE(kFloat32, kFloat64);
  const Tensor small = exp2(arange(-100, 0, dtype));
  const Tensor tail = exp2(arange(-24, 0, dtype));
  const double tolerance = dtype == kFloat32 ? 2e-5 : 1e-13;
  CHECK(allclose(erf(erfinv(-small)), -small, tolerance, 0));
  CHECK(allclose(erfc(erfinv(1 - tail)), tail, tolerance, 0));
}

TEST_CASE("logarithms of powers of the base are whole") {
  const Dtype dtype = GENERATE(kFloat32, kFloat64);
  const Tensor exponents = arange(-140, 128, dtype);
  CHECK(equal(log2(exp2(exponents)), exponents));
  CHECK(numbers(log10(tensor({1, 10, 100, 1000, 10000, 100000, 1000000}).to(dtype))) ==
        Numbers{0, 1, 2, 3, 4, 5, 6});
}

TEST_CASE("an element's result does not depend on its neighbours") {
  const Tensor plain = linspace(0.1, 0.9, 33);
  const Tensor mixed = stack({plain, tensor({-1.0, 1e-42, 1e30}).repeat(11)}, 1);
  for (const Function& function : kFunctions) {
    INFO(function.name);
    CHECK(allclose(function.op(mixed).select(1, 0), function.op(plain), 0, 0, true));
  }
}
