// The bindings of each family of ops, and short names for the signatures that they share.
#pragma once

#include "conformance/op_table.hpp"

namespace conformance {

using eagre::IntArrayRef;
using eagre::Scalar;
using eagre::Tensor;
using eagre::TensorList;

using In = const Tensor&;
using Pair = std::tuple<Tensor, Tensor>;
using Subscripts = eagre::ArrayRef<eagre::indexing::TensorIndex>;
using OptionalText = std::optional<std::string_view>;
using OptionalScalar = std::optional<Scalar>;

void bind_elementwise(OpTable& table);
void bind_reductions(OpTable& table);
void bind_shapes(OpTable& table);
void bind_linear_algebra(OpTable& table);
void bind_signals(OpTable& table);
void bind_layers(OpTable& table);
void bind_vision_and_speech(OpTable& table);
void bind_in_place(OpTable& table);
void bind_actions(OpTable& table);
void bind_optimizers(OpTable& table);

}  // namespace conformance
