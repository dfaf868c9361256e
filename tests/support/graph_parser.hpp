// The reader of the text form that `ir/text.hpp` describes.
#pragma once

#include "ir/text.hpp"

namespace eagre::ir {

/// Reads graphs that apply the primitives in `vocabulary`, and returns the first. A name may be given a type,
/// `name: float64[2, 3]`, or `any` for a tuple or a closure; by default it is float32[2].
FuncGraph& parse(Manager& manager, std::string_view text, ArrayRef<const Primitive*> vocabulary);

}  // namespace eagre::ir
