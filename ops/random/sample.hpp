// The primitives behind the random ops.
#pragma once

#include <string_view>

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// The distributions of `kernels/loop/random.hpp`, which gives the meaning of their two parameters.
enum class Distribution : uint8_t { Uniform, Normal, Exponential, Bernoulli, Integers, Permutation };

/// Takes one draw from the random stream. `shape` is an `ints` value, or a tensor whose shape and order in
/// memory the result takes. `op` is the name in errors.
Tensor sample(std::string_view op, Distribution distribution, const Tensor& shape, Dtype dtype, Scalar first,
              Scalar second);

void require_probability(std::string_view op, double p);

/// Draws from a distribution of positive numbers, with a tiny one for each that 16 bits rounded to zero.
Tensor kept_positive(const Tensor& draws);

}  // namespace eagre::ops
