// The logarithm of the gamma function, and its derivatives.
#include "kernels/simd/polygamma.hpp"
#include "ops/in_place.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/gamma.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Polygamma : Elementwise<Polygamma> {
  static constexpr std::string_view kName = "polygamma";
  template <std::floating_point T>
  static T element(T x, T order) {
    return static_cast<T>(kernels::polygamma(static_cast<int>(order), x));
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& x, const Tensor& order,
                         const Tensor& /*y*/) {
    return dy * of({x, order + 1});
  }
};

struct Lgamma : Elementwise<Lgamma> {
  static constexpr std::string_view kName = "lgamma";
  template <std::floating_point T>
  static T element(T x) {
    // `std::lgamma` writes the sign to a global variable, on which threads would race.
    int sign = 0;
    return static_cast<T>(::lgamma_r(x, &sign));
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy * digamma(x); }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor lgamma(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Lgamma), {self}); }
Tensor digamma(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Polygamma), {self, 0}); }

Tensor polygamma(int64_t n, const Tensor& self) {
  // The factorial of a higher order is beyond float64.
  constexpr int64_t kHighestOrder = 170;
  if (n < 0 || n > kHighestOrder)
    fail("polygamma", "expected an order from 0 to ", kHighestOrder, ", got ", n);
  return ops::map(EAGRE_ELEMENTWISE(Polygamma), {self, n});
}

Tensor Tensor::lgamma() const { return eagre::lgamma(*this); }
Tensor Tensor::digamma() const { return eagre::digamma(*this); }

const Tensor& Tensor::lgamma_() const {
  return ops::map_in_place("lgamma_", EAGRE_ELEMENTWISE(Lgamma), {*this});
}

const Tensor& Tensor::digamma_() const {
  return ops::overwrite("digamma_", *this, [&] { return digamma(); });
}
Tensor Tensor::polygamma(int64_t n) const { return eagre::polygamma(n, *this); }
const Tensor& Tensor::polygamma_(int64_t n) const {
  return ops::overwrite("polygamma_", *this, [&] { return polygamma(n); });
}

}  // namespace eagre
#endif
