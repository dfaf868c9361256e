// Reductions. An empty list of dims means all of them, and `keepdim` leaves reduced dims with size 1.
#pragma once

#include <concepts>

#include "eagre/tensor.hpp"

namespace eagre {

/// Sums, means and products, after a cast to `dtype` if it is given. Integers and bools sum to int64.
Tensor sum(const Tensor& self, std::optional<Dtype> dtype = {});
Tensor sum(const Tensor& self, IntArrayRef dim, bool keepdim = false, std::optional<Dtype> dtype = {});
Tensor nansum(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false,
              std::optional<Dtype> dtype = {});
Tensor mean(const Tensor& self, std::optional<Dtype> dtype = {});
Tensor mean(const Tensor& self, IntArrayRef dim, bool keepdim = false, std::optional<Dtype> dtype = {});
Tensor prod(const Tensor& self, std::optional<Dtype> dtype = {});
Tensor prod(const Tensor& self, int64_t dim, bool keepdim = false, std::optional<Dtype> dtype = {});

/// Undoes broadcasting: sums `self` down to `size`.
Tensor sum_to_size(const Tensor& self, IntArrayRef size);
/// `log(sum(exp(self)))` without overflow.
Tensor logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim = false);

/// Extreme values. NaN wins, and ties share the gradient evenly.
Tensor max(const Tensor& self);
Tensor min(const Tensor& self);
Tensor amax(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false);
Tensor amin(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false);

/// Extreme values along `dim` and their indices. Ties give the first index.
std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim = false);
std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim = false);
/// The indices alone, into the flattened tensor if there is no `dim`.
Tensor argmax(const Tensor& self, std::optional<int64_t> dim = {}, bool keepdim = false);
Tensor argmin(const Tensor& self, std::optional<int64_t> dim = {}, bool keepdim = false);

/// Whether all or any elements are non-zero. Here alone, an empty list of dims reduces nothing.
Tensor all(const Tensor& self);
Tensor all(const Tensor& self, IntArrayRef dim, bool keepdim = false);
Tensor any(const Tensor& self);
Tensor any(const Tensor& self, IntArrayRef dim, bool keepdim = false);
/// How many elements are non-zero.
Tensor count_nonzero(const Tensor& self, IntArrayRef dim = {});

/// Variance and standard deviation, dividing by `count - correction`, alone or followed by the mean.
/// libtorch's `unbiased` flag is a correction of one or zero.
Tensor var(const Tensor& self, IntArrayRef dim = {}, Scalar correction = 1, bool keepdim = false);
Tensor std(const Tensor& self, IntArrayRef dim = {}, Scalar correction = 1, bool keepdim = false);
std::tuple<Tensor, Tensor> var_mean(const Tensor& self, IntArrayRef dim = {}, Scalar correction = 1,
                                    bool keepdim = false);
std::tuple<Tensor, Tensor> std_mean(const Tensor& self, IntArrayRef dim = {}, Scalar correction = 1,
                                    bool keepdim = false);

/// The same over all elements. These take a `bool` only, so that `var(x, 1)` names a dim.
Tensor var(const Tensor& self, std::same_as<bool> auto unbiased) { return var(self, {}, unbiased); }
Tensor std(const Tensor& self, std::same_as<bool> auto unbiased) { return eagre::std(self, {}, unbiased); }
auto var_mean(const Tensor& self, std::same_as<bool> auto unbiased) { return var_mean(self, {}, unbiased); }
auto std_mean(const Tensor& self, std::same_as<bool> auto unbiased) { return std_mean(self, {}, unbiased); }

}  // namespace eagre
