// Plain functions of one lane of numbers.
#pragma once

#include "support/op_table/plain/array.hpp"

namespace op_table::plain {

double total(const Lane& lane);
double average(const Lane& lane);
double variance(const Lane& lane, double correction);
double largest(const Lane& lane);
double smallest(const Lane& lane);
double log_sum_exp(const Lane& lane);
double p_norm(const Lane& lane, double p);

Lane ascending(Lane lane);
/// The positions of the numbers in ascending order. Equal ones keep their order.
Lane ascending_order(const Lane& lane);
Lane reversed(Lane lane);
Lane log_probabilities(Lane logits);
Lane probabilities(Lane logits);
/// With mean zero and, but for the usual epsilon, variance one.
Lane standardized(Lane lane);

}  // namespace op_table::plain
