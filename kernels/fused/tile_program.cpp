#include "kernels/fused/tile_program.hpp"

#include <numeric>

#include "core/memory/allocator.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/fused/tile_loop.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/reduce/fold.hpp"
#include "kernels/reduce/sum.hpp"

namespace eagre::kernels {
namespace {

using core::impl;
using Registers = TileLoop::Registers;

Registers addresses_of(const TileRun& run) {
  Registers addresses;
  for (size_t i = 0; i < run.inputs.size(); ++i) addresses.push_back(core::data<std::byte>(run.inputs[i]));
  for (const TileOutput& output : run.outputs)
    addresses.push_back(output.tensor == nullptr ? nullptr : core::data<std::byte>(*output.tensor));
  return addresses;
}

constexpr auto kNothingMore = [](const Registers& /*registers*/, int64_t /*position*/, int64_t /*count*/) {};

Instruction instruction_of(ir::ElementKernel kernel, size_t inputs) {
  Instruction instruction{.kernel = kernel, .result = static_cast<uint16_t>(inputs)};
  std::iota(instruction.operands.begin(), instruction.operands.begin() + inputs, 0);
  return instruction;
}

// Adds in the order of `fold_middle`, so that fusing a sum does not change a bit of it.
void run_with_sums(const TileRun& run, const TileLoop& loop, int64_t columns) {
  const int64_t block = kSumBlockRows * columns;
  const int64_t blocks = core::ceil_div(loop.count(), block);
  const Registers addresses = addresses_of(run);
  core::SmallVector<Tensor, 4> partials(run.outputs.size());
  for (size_t i = 0; i < partials.size(); ++i) {
    if (run.outputs[i].column_sums == nullptr) continue;
    partials[i] = core::new_tensor({blocks, columns}, impl(*run.outputs[i].column_sums).dtype);
    clear(partials[i]);
  }
  core::parallel_for(blocks, core::grain_for(block * std::ssize(run.instructions)),
                     [&](int64_t first, int64_t last) {
                       loop.run_range(addresses.data(), first * block, std::min(last * block, loop.count()),
                                      [&](const Registers& registers, int64_t position, int64_t count) {
                                        for (size_t i = 0; i < partials.size(); ++i) {
                                          if (partials[i].defined())
                                            add_to_block_sums(partials[i], registers[run.inputs.size() + i],
                                                              position, count);
                                        }
                                      });
                     });
  for (size_t i = 0; i < partials.size(); ++i) {
    if (partials[i].defined())
      fold_middle(Fold::Sum, *run.outputs[i].column_sums, partials[i], 1, blocks, columns);
  }
}

// Operands of this many elements, if they are adjacent or single, need no loop around their kernels.
constexpr int64_t kDirectElements = 256;

bool try_run_directly(const TileRun& run, int64_t count) {
  if (count > kDirectElements || !run.strides.empty()) return false;
  Registers registers;
  std::byte** next = registers.overwrite(run.inputs.size() + run.outputs.size() + run.temporaries);
  const int64_t room = core::ceil_div(count * kWidestElement, core::kAlignment) * core::kAlignment;
  size_t tiles = run.temporaries;
  for (size_t i = 0; i < run.inputs.size(); ++i) {
    const core::TensorImpl& input = impl(run.inputs[i]);
    if (input.numel == count ? !input.contiguous : input.numel != 1) return false;
    tiles += input.numel == count ? 0 : 1;
  }
  const core::Scratch<std::byte> scratch(room * static_cast<int64_t>(tiles));
  std::byte* tile = scratch.data();
  for (size_t i = 0; i < run.inputs.size(); ++i, ++next) {
    const core::TensorImpl& input = impl(run.inputs[i]);
    *next = input.numel == count ? input.data_as<std::byte>() : std::exchange(tile, tile + room);
    if (input.numel != count) splat(*next, input.data_as<std::byte>(), element_size(input.dtype), count);
  }
  for (const TileOutput& output : run.outputs) *next++ = core::data<std::byte>(*output.tensor);
  while (next != registers.end()) *next++ = std::exchange(tile, tile + room);
  for (const Instruction& instruction : run.instructions) instruction.run(registers.data(), count);
  return true;
}

// Gathering against the grain of a large input would fetch each of its cache lines many times.
bool crosses_cache_lines(const core::TensorImpl& input, const core::TensorImpl& output) {
  if (input.numel != output.numel || input.rank() != output.rank() || input.numel < core::kTaskElements)
    return false;
  for (size_t d = 0; d < input.sizes.size(); ++d) {
    if (output.sizes[d] > 1 && output.strides[d] == 1)
      return input.strides[d] > 1 && core::is_dense(input.sizes, input.strides);
  }
  return false;
}

}  // namespace

bool sums_columns_well(int64_t rows, int64_t columns) {
  return columns >= kNarrowestColumnSum && rows >= kSumBlockRows * 2 * get_num_threads();
}

void run_tiles(const TileRun& run) {
  const int64_t count = core::product(run.sizes);
  if (count == 0) return;
  for (const TileOutput& output : run.outputs) {
    if (output.column_sums != nullptr)
      return run_with_sums(run, TileLoop(run), impl(*output.column_sums).numel);
  }
  if (try_run_directly(run, count)) return;
  const TileLoop loop(run);
  const Registers addresses = addresses_of(run);
  core::parallel_for(
      loop.count(), core::kTaskElements / std::min<int64_t>(std::ssize(run.instructions), 4),
      [&](int64_t begin, int64_t end) { loop.run_range(addresses.data(), begin, end, kNothingMore); });
}

BoundKernel bind_tiles(const TileRun& run) {
  return [loop = TileLoop(run)](std::byte* const* addresses, core::Storage* /*weight*/) {
    loop.run_range(addresses, 0, loop.count(), kNothingMore);
  };
}

BoundKernel bind_element_kernel(ir::ElementKernel kernel, ir::Inputs inputs, const Tensor& output) {
  const auto instruction = std::make_shared<const Instruction>(instruction_of(kernel, inputs.size()));
  const TileLoop loop({.instructions = *instruction,
                       .sizes = impl(output).sizes,
                       .inputs = inputs,
                       .outputs = TileOutput{.tensor = &output}});
  return [instruction, loop](std::byte* const* addresses, core::Storage* /*weight*/) {
    loop.run_range(addresses, 0, loop.count(), kNothingMore);
  };
}

void run_element_kernel(ir::ElementKernel kernel, ir::Inputs inputs, const Tensor& output) {
  const core::TensorImpl& result = impl(output);
  if (result.contiguous && result.numel < 2 * core::kTaskElements) {
    alignas(core::kAlignment) std::byte repeated[kMaxOperands][kDirectElements * kWidestElement];
    std::array<const void*, kMaxOperands> operands{};
    size_t ready = 0;
    for (; ready < inputs.size(); ++ready) {
      const core::TensorImpl& input = impl(inputs[ready]);
      operands[ready] = input.data_as<std::byte>();
      if (input.numel == result.numel && input.contiguous) continue;
      if (input.numel != 1 || result.numel > kDirectElements) break;
      splat(repeated[ready], input.data_as<std::byte>(), element_size(input.dtype), result.numel);
      operands[ready] = repeated[ready];
    }
    if (ready == inputs.size()) return kernel(result.data, operands.data(), result.numel);
  }

  std::array<Tensor, kMaxOperands> reordered;
  std::array<const Tensor*, kMaxOperands> items{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    items[i] = &inputs[i];
    if (!crosses_cache_lines(impl(inputs[i]), result)) continue;
    reordered[i] = core::placeholder_like(inputs[i]);
    core::allocate(reordered[i], result.strides);
    copy(reordered[i], inputs[i]);
    items[i] = &reordered[i];
  }
  run_tiles({.instructions = instruction_of(kernel, inputs.size()),
             .sizes = result.sizes,
             .strides = result.contiguous ? IntArrayRef() : IntArrayRef(result.strides),
             .inputs = {items.data(), inputs.size()},
             .outputs = TileOutput{.tensor = &output}});
}

}  // namespace eagre::kernels
