// Shape ops in the forms that gradient rules use. They take sizes as run-time values, so a traced rule that
// is written with them serves every size.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

/// The sizes of `x` as an `ints` value. A rule that reads only this does not make its record save the data of
/// `x`.
Tensor shape_of(const Tensor& x);

/// `reshape`, `expand` and `full`, to the sizes in an `ints` value.
Tensor reshape_to(const Tensor& x, const Tensor& shape);
Tensor expand_to(const Tensor& x, const Tensor& shape);
Tensor full_of(const Tensor& shape, Scalar value, Dtype dtype);

/// Inserts dimensions of size 1 where the result has `dims`, or removes those of `x`.
Tensor insert_dims(const Tensor& x, core::DimSet dims);
Tensor remove_dims(const Tensor& x, core::DimSet dims);

/// Repeats the result of a reduction, which had its `dropped` dimensions removed, over the input's `shape`.
Tensor spread(const Tensor& reduced, core::DimSet dropped, const Tensor& shape);

/// For graph rewrites.
const ir::Primitive& shape_of_primitive();
const ir::Primitive& cat_primitive();
const ir::Primitive& reshape_primitive();
const ir::Primitive& expand_primitive();
const ir::Primitive& permute_primitive();

}  // namespace eagre::ops
