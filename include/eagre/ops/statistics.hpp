// Summaries of samples, and integrals over them.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// The value below which the share `q` of the elements lie, along `dim` or over all. A 1-d `q` adds a first
/// dim. `interpolation` is "linear", "lower", "higher", "nearest" or "midpoint". `nanquantile` leaves NaN
/// out.
Tensor quantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                std::string_view interpolation = "linear");
Tensor quantile(const Tensor& self, double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                std::string_view interpolation = "linear");
Tensor nanquantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                   std::string_view interpolation = "linear");
Tensor nanquantile(const Tensor& self, double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                   std::string_view interpolation = "linear");

/// The commonest value along `dim`, the smallest if several are, and the index of its last occurrence.
std::tuple<Tensor, Tensor> mode(const Tensor& self, int64_t dim = -1, bool keepdim = false);

/// How many elements fall in each of `bins` equal parts of `[min, max]`, or of their own range if those are
/// equal.
Tensor histc(const Tensor& self, int64_t bins = 100, Scalar min = 0, Scalar max = 0);

/// The covariances or correlations of the rows. `fweights` counts each column, and `aweights` weighs it.
Tensor cov(const Tensor& self, int64_t correction = 1, const Tensor& fweights = {},
           const Tensor& aweights = {});
Tensor corrcoef(const Tensor& self);

/// The integral of `y` by the trapezoidal rule, over the points `x` or in steps of `dx`: whole, or running.
Tensor trapezoid(const Tensor& y, const Tensor& x, int64_t dim = -1);
Tensor trapezoid(const Tensor& y, Scalar dx = 1, int64_t dim = -1);
Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, int64_t dim = -1);
Tensor cumulative_trapezoid(const Tensor& y, Scalar dx = 1, int64_t dim = -1);

}  // namespace eagre
