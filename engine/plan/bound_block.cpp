#include "engine/plan/bound_block.hpp"

#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "core/thread_state.hpp"

namespace eagre::engine {
namespace {

using core::impl;

// A bound kernel with what it has captured takes about this much.
constexpr size_t kKernelBytes = 1536;

// Null while a block uses it, and once the thread has begun to end.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::byte* free_arena = nullptr;

class Arena {
 public:
  Arena() { free_arena = memory_->bytes.data(); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { free_arena = nullptr; }

 private:
  struct alignas(core::kAlignment) Memory {
    std::array<std::byte, BoundBlock::kArenaBytes> bytes;
  };

  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
};

std::byte* find_arena() {
  if (free_arena != nullptr) return free_arena;
  static thread_local const Arena arena;
  return free_arena;
}

}  // namespace

bool BoundBlock::try_run(ir::Inputs inputs, Tensor* slots) const {
  std::byte* const arena = find_arena();
  if (arena == nullptr) return false;
  const core::Override in_use(free_arena, nullptr);

  core::SmallVector<Tensor, 16> arrays;
  core::SmallVector<std::byte*, 96> starts;
  std::byte** start = starts.overwrite(inputs.size() + made.size() + 1);
  for (size_t i = 0; i < inputs.size(); ++i) *start++ = impl(inputs[i]).data;
  for (const Tensor& model : made) {
    arrays.push_back(core::placeholder_like(model));
    core::allocate(arrays.back());
    *start++ = impl(arrays.back()).data;
  }
  *start = arena;

  core::SmallVector<std::byte*, 96> addresses;
  for (const auto& [kernel, operands] : calls) {
    std::byte** address = addresses.overwrite(operands.size());
    for (const auto& [array, offset] : operands) *address++ = starts[array] + offset;
    const bool has_weight = operands.size() > 1 && operands[1].array < inputs.size();
    kernel(addresses.data(), has_weight ? impl(inputs[operands[1].array]).storage.get() : nullptr);
  }

  for (const auto& [kind, slot, model, strides, address] : results) {
    if (kind == Result::Kind::WholeArray) {
      slots[slot] = std::move(arrays[address.array - inputs.size()]);
    } else if (kind == Result::Kind::View) {
      const bool is_input = address.array < inputs.size();
      slots[slot] = core::placeholder_like(model);
      core::share_memory(slots[slot],
                         is_input ? inputs[address.array] : arrays[address.array - inputs.size()], strides,
                         address.offset / static_cast<int64_t>(element_size(impl(model).dtype)));
    } else {
      slots[slot] = model;
    }
  }
  return true;
}

size_t BoundBlock::bytes() const {
  size_t total =
      made.size() * sizeof(core::TensorImpl) + results.size() * (sizeof(Result) + sizeof(core::TensorImpl));
  for (const Call& call : calls) total += kKernelBytes + 2 * call.operands.size() * sizeof(Address);
  return total;
}

}  // namespace eagre::engine
