// The op table's families, and the short names that their declarations use.
#pragma once

#include <cmath>

#include "eagre/ops.hpp"
#include "support/op_table.hpp"
#include "support/op_table/plain/lanes.hpp"

namespace op_table {

using namespace eagre;
using namespace plain;

using Cases = std::vector<OpCase>;
/// An argument of an op, and one of its reference.
using In = const Tensor&;
using Ref = const Array&;

inline double truth(bool condition) { return condition ? 1 : 0; }
inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

Cases arithmetic_cases();
Cases complex_cases();
Cases fourier_cases();
Cases statistics_cases();
Cases solver_cases();
Cases math_cases();
Cases comparison_cases();
Cases activation_cases();
Cases reduction_cases();
Cases ordering_cases();
Cases creation_cases();
Cases view_cases();
Cases join_cases();
Cases indexing_cases();
Cases product_cases();
Cases linalg_cases();
Cases window_cases();
Cases resample_cases();
Cases layer_cases();
Cases loss_cases();
Cases margin_cases();
Cases likelihood_cases();
Cases warp_cases();
Cases table_cases();
Cases in_place_cases();

}  // namespace op_table
