// Evenly spaced values, and the identity matrix.
#include <cmath>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops/creation.hpp"
#include "ops/options.hpp"

namespace eagre {
namespace {

// Far more than can be allocated, and exact as a double.
constexpr double kTooManySteps = 0x1p62;

// The 1-d tensor whose elements are `element(i)`.
template <class Element>
Tensor tabulate(std::string_view op, int64_t count, TensorOptions options, const Element& element) {
  if (options.dtype() == kBool || is_complex(options.dtype()))
    fail(op, "cannot make ", options.dtype(), " values; convert the result with to()");
  core::checked_product(op, count);
  Tensor result = empty(count, options);
  core::visit_any(result.dtype(), [&]<class T>() {
    T* const values = core::data<T>(result);
    core::parallel_for(count, core::kTaskElements, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) values[i] = core::convert<T>(element(i));
    });
  });
  return result;
}

[[noreturn]] void fail_direction(Scalar start, Scalar end, Scalar step) {
  fail("arange", "a step of ", step, " does not lead from ", start, " to ", end);
}

void require_progress(Scalar start, Scalar end, Scalar step) {
  const double distance = end.to<double>() - start.to<double>();
  const auto stride = step.to<double>();
  if (!std::isfinite(distance) || stride == 0 || !(distance / stride >= 0)) fail_direction(start, end, step);
  if (distance / stride >= kTooManySteps)
    fail("arange", "too many steps of ", step, " from ", start, " to ", end);
}

// Unsigned arithmetic is exact here even where the distance between the bounds overflows int64.
Tensor integer_range(int64_t start, int64_t end, int64_t step, TensorOptions options) {
  // Bounds that differ as integers may be equal as doubles.
  if (step > 0 ? end < start : end > start) fail_direction(start, end, step);
  const auto first = static_cast<uint64_t>(start);
  const auto stride = static_cast<uint64_t>(step);
  const uint64_t distance =
      step > 0 ? static_cast<uint64_t>(end) - first : first - static_cast<uint64_t>(end);
  const uint64_t count = distance == 0 ? 0 : (distance - 1) / (step > 0 ? stride : 0 - stride) + 1;
  return tabulate("arange", static_cast<int64_t>(count), options,
                  [=](int64_t i) { return static_cast<int64_t>(first + stride * static_cast<uint64_t>(i)); });
}

// Each half counts from its own end, so that both ends are exact.
auto evenly_spaced(double start, double end, int64_t steps) {
  const double step = steps > 1 ? (end - start) / static_cast<double>(steps - 1) : 0;
  return [=](int64_t i) {
    return i == 0 || i < steps / 2 ? start + step * static_cast<double>(i)
                                   : end - step * static_cast<double>(steps - 1 - i);
  };
}

}  // namespace

Tensor arange(Scalar start, Scalar end, Scalar step, TensorOptions options) {
  require_progress(start, end, step);
  if (!start.is_floating_point() && !end.is_floating_point() && !step.is_floating_point()) {
    return integer_range(start.to<int64_t>(), end.to<int64_t>(), step.to<int64_t>(),
                         options.dtype(options.dtype_or(kInt64)));
  }
  const auto first = start.to<double>();
  const auto stride = step.to<double>();
  const auto count = static_cast<int64_t>(std::ceil((end.to<double>() - first) / stride));
  return tabulate("arange", count, options,
                  [=](int64_t i) { return first + stride * static_cast<double>(i); });
}

Tensor arange(Scalar start, Scalar end, TensorOptions options) { return arange(start, end, 1, options); }
Tensor arange(Scalar end, TensorOptions options) { return arange(0, end, 1, options); }

Tensor linspace(Scalar start, Scalar end, int64_t steps, TensorOptions options) {
  const auto bound = [&](Scalar value) {
    return is_floating_point(options.dtype()) ? value.to<double>() : std::trunc(value.to<double>());
  };
  return tabulate("linspace", steps, options, evenly_spaced(bound(start), bound(end), steps));
}

Tensor logspace(Scalar start, Scalar end, int64_t steps, double base, TensorOptions options) {
  const auto exponent = evenly_spaced(start.to<double>(), end.to<double>(), steps);
  return tabulate("logspace", steps, options, [&](int64_t i) { return std::pow(base, exponent(i)); });
}

Tensor eye(int64_t n, int64_t m, TensorOptions options) {
  core::checked_product("eye", {n, m});
  const Tensor result = zeros({n, m}, options.dtype());
  result.diagonal().fill_(1);
  return ops::with_options(result, options);
}

Tensor eye(int64_t n, TensorOptions options) { return eye(n, n, options); }

}  // namespace eagre
