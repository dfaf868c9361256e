#include "ops/kernels/tile_program.hpp"

#include <bit>
#include <cstring>
#include <cwchar>
#include <optional>

#include "core/allocator.hpp"
#include "core/dispatch.hpp"
#include "core/machine.hpp"
#include "core/parallel.hpp"
#include "eagre/runtime.hpp"
#include "ops/kernels/copy.hpp"
#include "ops/kernels/strided_loop.hpp"
#include "ops/kernels/strip_program.hpp"
#include "ops/kernels/sum.hpp"

namespace eagre::kernels {
namespace {

using core::impl;

// This many registers of a long chain stay in the first-level cache. Shorter tiles would keep more, but read
// memory in bursts that are too short for the processor to see coming.
constexpr int64_t kHotRegisters = 8;
// A row is read where it lies if it has this many elements for each instruction; below that, the calls cost
// more than gathering several rows into one tile.
constexpr int64_t kRowElementsPerInstruction = 48;
// A loop that moves this many times the second-level cache finds little of it there.
constexpr int64_t kCachesThatMakeAStream = 4;
constexpr int64_t kUsualElement = sizeof(float);
constexpr size_t kWidestElement = 8;

// A register that moves through memory with the tile.
struct Stream {
  uint16_t index;
  uint16_t width;
  std::byte* data;
};

using Streams = core::SmallVector<Stream, 16>;
using Registers = core::SmallVector<std::byte*, 32>;

bool is_one_value(const core::TensorImpl& header) { return core::span_of(header.sizes, header.strides) == 1; }

template <class Body>
void visit_width(size_t width, const Body& body) {
  core::visit_bits(width == 4 ? kInt32 : width == 8 ? kInt64 : width == 1 ? kUInt8 : kFloat16, body);
}

// Writes whole cache lines, so the last may run past `count`. Every tile has room for that.
template <class T>
void fill_lines(T* tile, T value, int64_t count) {
  constexpr int64_t kLine = core::kAlignment / sizeof(T);
  if constexpr (sizeof(T) == sizeof(wchar_t)) {
    // The C library uses the widest vectors that the processor has, which repays a call for a long run.
    if (count >= 8 * kLine) {
      std::wmemset(reinterpret_cast<wchar_t*>(tile), std::bit_cast<wchar_t>(value), count);
      return;
    }
  }
  std::array<T, kLine> line;
  line.fill(value);
  for (int64_t i = 0; i < count; i += kLine) std::memcpy(tile + i, line.data(), sizeof(line));
}

void splat(std::byte* tile, const std::byte* value, size_t width, int64_t count) {
  visit_width(width, [&]<class T>() {
    fill_lines(reinterpret_cast<T*>(tile), *reinterpret_cast<const T*>(value), count);
  });
}

// The extra line keeps registers out of each other's cache sets.
int64_t room_for(int64_t elements) {
  return core::ceil_div(elements * kWidestElement, core::kAlignment) * core::kAlignment + core::kAlignment;
}

// A program bound to its operands.
class TileLoop {
 public:
  explicit TileLoop(const TileRun& run) : run_(run), count_(core::product(run.sizes)) {
    core::SmallVector<core::Shape, 4> strides;
    for (size_t i = 0; i < run.inputs.size(); ++i) {
      const core::TensorImpl& input = impl(run.inputs[i]);
      const bool is_aligned =
          input.numel == count_ &&
          (run.strides.empty() ? input.contiguous : IntArrayRef(input.strides) == run.strides);
      Streams& kind = is_aligned ? adjacent_ : is_one_value(input) ? uniform_ : strided_;
      kind.push_back(stream(i, run.inputs[i]));
      if (&kind == &strided_) strides.push_back(broadcast_strides(run.inputs[i], std::ssize(run.sizes)));
    }
    for (size_t i = 0; i < run.outputs.size(); ++i) {
      if (run.outputs[i].tensor != nullptr)
        adjacent_.push_back(stream(run.inputs.size() + i, *run.outputs[i].tensor));
    }
    if (!strides.empty()) {
      const core::Shape row_major =
          run.strides.empty() ? core::contiguous_strides(run.sizes) : core::Shape(run.strides);
      loop_.emplace(run.sizes, core::memory_order(run.sizes, row_major), strides);
    }
    choose_tile();
    choose_strip();
  }

  // Calls `after_tile(registers, position, count)` once the instructions have run on each tile.
  template <class AfterTile>
  void run_range(int64_t begin, int64_t end, const AfterTile& after_tile) const {
    Registers registers(advances_.size());
    const core::Scratch<std::byte> scratch(room_for(tile_) * std::ssize(registers));
    for (const Stream& stream : adjacent_) registers[stream.index] = stream.data;
    std::byte* next = scratch.data();
    for (size_t i = 0; i < registers.size(); ++i) {
      if (registers[i] == nullptr)
        registers[i] = std::exchange(next, next + room_for(advances_[i] == 0 ? strip_ : tile_));
    }
    for (const Stream& stream : uniform_) splat(registers[stream.index], stream.data, stream.width, strip_);
    core::SmallVector<Gathered, 4> gathered;
    for (const Stream& stream : strided_) gathered.push_back({.tile = registers[stream.index]});

    for (int64_t position = begin, count = 0; position < end; position += count) {
      count = std::min(tile_length(position), end - position);
      for (const Stream& stream : adjacent_) registers[stream.index] = stream.data + position * stream.width;
      for (size_t i = 0; i < strided_.size(); ++i)
        registers[strided_[i].index] = fetch(i, position, count, gathered[i]);
      if (strip_ < tile_) {
        Registers moving = registers;
        run_.strips->run({{moving.data(), moving.size()}, advances_.data(), distant_}, count);
      } else {
        for (const Instruction& instruction : run_.instructions) instruction.run(registers.data(), count);
      }
      after_tile(registers, position, count);
    }
  }

  int64_t count() const { return count_; }

 private:
  // What a strided input's tile holds, so that a repeated row is gathered once.
  struct Gathered {
    std::byte* tile = nullptr;
    int64_t column = -1;
    int64_t count = 0;
  };

  static Stream stream(size_t index, const Tensor& tensor) {
    return {static_cast<uint16_t>(index), static_cast<uint16_t>(element_size(impl(tensor).dtype)),
            impl(tensor).data};
  }

  bool is_beyond_cache() const {
    return count_ * std::ssize(adjacent_) * kUsualElement > kCachesThatMakeAStream * core::level2_cache_bytes();
  }

  bool repeats_one_row(size_t operand) const {
    const IntArrayRef strides = loop_->strides(operand).slice(1);
    return std::ranges::count(strides, 0) == std::ssize(strides);
  }

  // One instruction passes nothing on. If it waits for memory, it reads best in long runs.
  void choose_tile() {
    const bool is_single = run_.instructions.size() == 1;
    bool streams = is_single && is_beyond_cache();
    for (size_t i = 0; i < strided_.size(); ++i) streams = streams && repeats_one_row(i);
    const int64_t hot = is_single && !streams ? kMaxOperands : kHotRegisters;
    const int64_t cache = streams ? core::level2_cache_bytes() : core::level1_cache_bytes();
    tile_ = std::min(count_, cache / (hot * kUsualElement));
    shortest_row_ = streams ? tile_ : std::min(tile_, kRowElementsPerInstruction * std::ssize(run_.instructions));
  }

  void choose_strip() {
    strip_ = run_.strips == nullptr ? tile_ : std::min(tile_, run_.strips->length());
    advances_.resize(run_.inputs.size() + run_.outputs.size() + run_.temporaries);
    if (strip_ == tile_) return;
    for (const Streams* kind : {&adjacent_, &strided_}) {
      for (const Stream& stream : *kind) advances_[stream.index] = strip_ * stream.width;
    }
    for (size_t i = 0; i < run_.outputs.size(); ++i) {
      if (const Tensor* sums = run_.outputs[i].column_sums)
        advances_[run_.inputs.size() + i] = strip_ * static_cast<int64_t>(element_size(sums->dtype()));
    }
    if (!is_beyond_cache()) return;
    for (const Stream& stream : adjacent_) distant_.push_back(stream.index);
  }

  // Tiles end where rows do.
  int64_t tile_length(int64_t position) const {
    if (!loop_) return tile_;
    const int64_t row = loop_->sizes()[0];
    return std::min(tile_, (row >= shortest_row_ ? row : tile_ / row * row) - position % row);
  }

  std::byte* fetch(size_t operand, int64_t position, int64_t count, Gathered& held) const {
    const Stream& stream = strided_[operand];
    const StridedLoop& loop = *loop_;
    const IntArrayRef strides = loop.strides(operand);
    const int64_t column = position % loop.sizes()[0];
    std::byte* tile = held.tile;
    if (strides[0] == 1 && column + count <= loop.sizes()[0]) {
      loop.for_each_run<1>(
          position, position + 1,
          [&](const auto& offset, int64_t /*count*/) { tile = stream.data + offset[0] * stream.width; },
          operand);
      return tile;
    }
    if (repeats_one_row(operand) && held.column == column && held.count >= count) return tile;
    visit_width(stream.width, [&]<class T>() {
      T* next = reinterpret_cast<T*>(tile);
      loop.for_each_run<1>(
          position, position + count,
          [&](const auto& offset, int64_t length) {
            const T* source = reinterpret_cast<const T*>(stream.data) + offset[0];
            T* run = std::exchange(next, next + length);
            strides[0] == 0 ? fill_lines(run, *source, length) : gather_run(run, source, strides[0], length);
          },
          operand);
    });
    held = {tile, column, count};
    return tile;
  }

  const TileRun& run_;
  int64_t count_;
  int64_t tile_ = 0, strip_ = 0;
  int64_t shortest_row_ = 0;  // That is a tile of its own.
  // How many bytes each register moves from one strip to the next. One that stays holds a single strip.
  core::SmallVector<int64_t, 32> advances_;
  Streams adjacent_, uniform_, strided_;
  core::SmallVector<uint16_t, 16> distant_;
  std::optional<StridedLoop> loop_;
};

// Adds in the order of `sum_columns`, so that fusing a sum does not change a bit of it.
void run_with_sums(const TileRun& run, const TileLoop& loop, int64_t columns) {
  const int64_t block = kSumBlockRows * columns;
  const int64_t blocks = core::ceil_div(loop.count(), block);
  core::SmallVector<Tensor, 4> partials(run.outputs.size());
  for (size_t i = 0; i < partials.size(); ++i) {
    if (run.outputs[i].column_sums == nullptr) continue;
    partials[i] = core::new_tensor({blocks, columns}, impl(*run.outputs[i].column_sums).dtype);
    clear(partials[i]);
  }
  core::parallel_for(blocks, core::grain_for(block * std::ssize(run.instructions)),
                     [&](int64_t first, int64_t last) {
                       loop.run_range(first * block, std::min(last * block, loop.count()),
                                      [&](const Registers& registers, int64_t position, int64_t count) {
                                        for (size_t i = 0; i < partials.size(); ++i) {
                                          if (partials[i].defined())
                                            add_to_block_sums(partials[i], registers[run.inputs.size() + i],
                                                              position, count);
                                        }
                                      });
                     });
  for (size_t i = 0; i < partials.size(); ++i) {
    if (partials[i].defined()) sum_middle(*run.outputs[i].column_sums, partials[i], 1, blocks, columns);
  }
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
  const TileLoop loop(run);
  if (loop.count() == 0) return;
  for (const TileOutput& output : run.outputs) {
    if (output.column_sums != nullptr) return run_with_sums(run, loop, impl(*output.column_sums).numel);
  }
  core::parallel_for(loop.count(), core::kTaskElements / std::min<int64_t>(std::ssize(run.instructions), 4),
                     [&](int64_t begin, int64_t end) {
                       loop.run_range(
                           begin, end,
                           [](const Registers& /*registers*/, int64_t /*position*/, int64_t /*count*/) {});
                     });
}

void run_element_kernel(ir::ElementKernel kernel, ir::Inputs inputs, const Tensor& output) {
  // Small operands that are adjacent or single need no loop around the kernel.
  constexpr int64_t kDirectElements = 256;
  const core::TensorImpl& result = impl(output);
  if (result.contiguous && result.numel < 2 * core::kTaskElements) {
    alignas(core::kAlignment) std::byte repeated[kMaxOperands][kDirectElements * kWidestElement];
    std::array<const void*, kMaxOperands> operands{};
    size_t ready = 0;
    for (; ready < inputs.size(); ++ready) {
      const core::TensorImpl& input = impl(inputs[ready]);
      operands[ready] = input.data;
      if (input.numel == result.numel && input.contiguous) continue;
      if (input.numel != 1 || result.numel > kDirectElements) break;
      splat(repeated[ready], input.data, element_size(input.dtype), result.numel);
      operands[ready] = repeated[ready];
    }
    if (ready == inputs.size()) return kernel(result.data, operands.data(), result.numel);
  }

  std::array<Tensor, kMaxOperands> reordered;
  std::array<const Tensor*, kMaxOperands> items{};
  Instruction instruction{.kernel = kernel, .result = static_cast<uint16_t>(inputs.size())};
  for (size_t i = 0; i < inputs.size(); ++i) {
    instruction.operands[i] = static_cast<uint16_t>(i);
    items[i] = &inputs[i];
    if (!crosses_cache_lines(impl(inputs[i]), result)) continue;
    reordered[i] = core::placeholder_like(inputs[i]);
    core::allocate(reordered[i], result.strides);
    copy(reordered[i], inputs[i]);
    items[i] = &reordered[i];
  }
  run_tiles({.instructions = instruction,
             .sizes = result.sizes,
             .strides = result.contiguous ? IntArrayRef() : IntArrayRef(result.strides),
             .inputs = {items.data(), inputs.size()},
             .outputs = TileOutput{.tensor = &output}});
}

}  // namespace eagre::kernels
