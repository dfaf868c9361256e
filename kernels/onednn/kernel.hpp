// oneDNN's primitives, and the differences between its versions 2 and 3.
#pragma once

#include <initializer_list>
#include <string_view>

#include "eagre/tensor/dtype.hpp"
#include "kernels/onednn/cache.hpp"
#include "kernels/onednn/threads.hpp"

namespace eagre::kernels::onednn {

/// What every primitive is made with: a scratchpad of ours, full precision, and results that repeat.
dnnl::primitive_attr attributes();

/// Whether oneDNN may use instructions that multiply bfloat16. It emulates them on any CPU with AVX-512, but
/// more slowly than it computes in float32.
bool has_bfloat16_arithmetic();

/// float32 or bfloat16 memory with these strides, or in the layout that a primitive prefers.
dnnl::memory::desc strided(IntArrayRef sizes, IntArrayRef strides, Dtype dtype = kFloat32);
dnnl::memory::desc any_layout(IntArrayRef sizes, Dtype dtype = kFloat32);

/// Describes a forward primitive, from the arguments that stand between the engine and the attributes in
/// oneDNN 3.
template <class Op, class... Arguments>
typename Op::primitive_desc describe(const dnnl::primitive_attr& options, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), arguments..., options};
#else
  return {typename Op::desc(arguments...), options, engine()};
#endif
}

/// As `describe`, for a backward primitive.
template <class Op, class Forward, class... Arguments>
typename Op::primitive_desc describe_backward(const Forward& forward, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), arguments..., forward, attributes()};
#else
  return {typename Op::desc(arguments...), attributes(), engine(), forward};
#endif
}

/// The memory for one of a primitive's `DNNL_ARG_` slots, laid out as the primitive expects. Null is skipped.
struct Argument {
  int slot;
  const void* data;
};

/// A primitive that is ready to run, on any thread and on several at once. Make it inside `cached`.
class Kernel {
 public:
  explicit Kernel(const dnnl::primitive_desc_base& description);
  /// A copy from one layout to another, with the slots `DNNL_ARG_FROM` and `DNNL_ARG_TO`.
  static Kernel reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to);

  /// The layout that the primitive expects in a slot.
  dnnl::memory::desc layout(int slot) const;
  /// The name of the implementation, and whether that is one of oneDNN's slow reference loops.
  std::string_view implementation() const { return description_.impl_info_str(); }
  bool is_reference() const;
  /// Names it as the implementation of the running op.
  void tell_profiler() const;

  /// Returns when the work is done. No tensor may be empty.
  void run(std::initializer_list<Argument> arguments) const;

 private:
  dnnl::primitive_desc_base description_;
  dnnl::primitive primitive_;
  int64_t scratch_bytes_;
};

}  // namespace eagre::kernels::onednn
