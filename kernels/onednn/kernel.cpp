#include "kernels/onednn/kernel.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "core/memory/allocator.hpp"
#include "core/small_vector.hpp"
#include "core/span.hpp"

namespace eagre::kernels::onednn {
namespace {

dnnl::memory::data_type type_of(Dtype dtype) {
  return dtype == kBFloat16 ? dnnl::memory::data_type::bf16 : dnnl::memory::data_type::f32;
}

}  // namespace

dnnl::primitive_attr attributes() {
  dnnl::primitive_attr options;
  options.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  options.set_fpmath_mode(dnnl::fpmath_mode::strict);
#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 304
  options.set_deterministic(true);
#endif
  return options;
}

// Each instruction set has the bits of those that it includes.
bool has_bfloat16_arithmetic() {
  constexpr auto kNeeded = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  static const bool has_it = (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & kNeeded) == kNeeded;
  return has_it;
}

dnnl::memory::desc strided(IntArrayRef sizes, IntArrayRef strides, Dtype dtype) {
  return {sizes.vec(), type_of(dtype), strides.vec()};
}

dnnl::memory::desc any_layout(IntArrayRef sizes, Dtype dtype) {
  return {sizes.vec(), type_of(dtype), dnnl::memory::format_tag::any};
}

Kernel::Kernel(const dnnl::primitive_desc_base& description)
    : description_(description),
      primitive_(description.get()),
      scratch_bytes_(static_cast<int64_t>(description.scratchpad_desc().get_size())) {}

Kernel Kernel::reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  return Kernel(dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes()));
}

dnnl::memory::desc Kernel::layout(int slot) const {
  return description_.query_md(dnnl::query::exec_arg_md, slot);
}

void Kernel::run(std::initializer_list<Argument> arguments) const try {
  const UsingOurThreadCount threads;
  core::SmallVector<dnnl::memory, 5> memories;
  core::SmallVector<dnnl_exec_arg_t, 5> bound;
  const auto bind = [&](int slot, const void* data) {
    memories.push_back(dnnl::memory(layout(slot), engine(), const_cast<void*>(data)));
    bound.push_back({slot, memories.back().get()});
  };
  for (const auto& [slot, data] : arguments) {
    if (data != nullptr) bind(slot, data);
  }
  const core::Scratch<std::byte> scratchpad(std::max<int64_t>(scratch_bytes_, 1));
  if (scratch_bytes_ > 0) bind(DNNL_ARG_SCRATCHPAD, scratchpad.data());
  dnnl::stream stream = new_stream();
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(bound.size()), bound.data()),
      "could not execute a primitive");
  stream.wait();
} catch (const dnnl::error& error) {
  fail("oneDNN", error.what());
}

bool Kernel::is_reference() const {
  const std::string_view name = implementation();
#if !defined(__x86_64__)
  // Here oneDNN's own matrix product is a reference loop too, whatever the kernels that call it are named.
  if (name.starts_with("gemm:ref") || name.starts_with("gemm:jit")) return true;
#endif
  return name.starts_with("ref");
}

void Kernel::tell_profiler() const { core::Span::ran_with({"onednn:", implementation()}); }

}  // namespace eagre::kernels::onednn
