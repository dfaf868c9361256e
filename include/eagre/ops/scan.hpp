// Running results along one dim.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Running sums and products, after a cast to `dtype` if it is given. Integers and bools become int64.
Tensor cumsum(const Tensor& self, int64_t dim, std::optional<Dtype> dtype = {});
Tensor cumprod(const Tensor& self, int64_t dim, std::optional<Dtype> dtype = {});

/// `log(cumsum(exp(self)))` without overflow.
Tensor logcumsumexp(const Tensor& self, int64_t dim);

/// Running extremes and their indices.
std::tuple<Tensor, Tensor> cummax(const Tensor& self, int64_t dim);
std::tuple<Tensor, Tensor> cummin(const Tensor& self, int64_t dim);

/// Differences of neighbours, taken `n` times.
Tensor diff(const Tensor& self, int64_t n = 1, int64_t dim = -1);

}  // namespace eagre
