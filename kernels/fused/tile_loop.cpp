#include "kernels/fused/tile_loop.hpp"

#include <bit>
#include <cstring>
#include <cwchar>

#include "core/dispatch.hpp"
#include "core/memory/allocator.hpp"
#include "core/threads/machine.hpp"
#include "kernels/fused/strip_program.hpp"
#include "kernels/loop/copy.hpp"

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

bool is_one_value(const core::TensorImpl& header) { return core::span_of(header.sizes, header.strides) == 1; }

template <class Body>
void visit_width(size_t width, const Body& body) {
  core::visit_bits(width == 4   ? kInt32
                   : width == 8 ? kInt64
                   : width == 1 ? kUInt8
                   : width == 2 ? kFloat16
                                : kComplex128,
                   body);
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

// The extra line keeps registers out of each other's cache sets.
int64_t room_for(int64_t bytes) {
  return core::ceil_div(bytes, core::kAlignment) * core::kAlignment + core::kAlignment;
}

}  // namespace

void splat(std::byte* tile, const std::byte* value, size_t width, int64_t count) {
  visit_width(width, [&]<class T>() {
    fill_lines(reinterpret_cast<T*>(tile), *reinterpret_cast<const T*>(value), count);
  });
}

TileLoop::TileLoop(const TileRun& run)
    : instructions_(run.instructions), strips_(run.strips), count_(core::product(run.sizes)) {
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
  const size_t strided_inputs = strided_.size();
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    const Tensor* output = run.outputs[i].tensor;
    if (output == nullptr) continue;
    const bool is_window = run.strides.empty() && !impl(*output).contiguous;
    (is_window ? strided_ : adjacent_).push_back(stream(run.inputs.size() + i, *output));
    if (is_window) strides.push_back(impl(*output).strides);
  }
  if (!strides.empty()) {
    const core::Shape row_major =
        run.strides.empty() ? core::contiguous_strides(run.sizes) : core::Shape(run.strides);
    loop_.emplace(run.sizes, core::memory_order(run.sizes, row_major), strides);
  }
  choose_tile(strided_.size() > strided_inputs);
  choose_strip(run);
  lay_out_scratch(run);
}

void TileLoop::run_range(std::byte* const* addresses, int64_t begin, int64_t end,
                         AfterTile after_tile) const {
  const core::Scratch<std::byte> scratch(scratch_offsets_.back());
  Registers registers;
  registers.overwrite(advances_.size());
  for (size_t i = 0; i < registers.size(); ++i) registers[i] = scratch.data() + scratch_offsets_[i];
  for (const Stream& stream : uniform_)
    splat(registers[stream.index], addresses[stream.index], stream.width, strip_);
  core::SmallVector<Gathered, 4> gathered;
  for (const Stream& stream : strided_) gathered.push_back({.tile = registers[stream.index]});

  for (int64_t position = begin, count = 0; position < end; position += count) {
    count = std::min(tile_length(position), end - position);
    for (const Stream& stream : adjacent_)
      registers[stream.index] = addresses[stream.index] + position * stream.width;
    for (size_t i = 0; i < strided_.size(); ++i)
      registers[strided_[i].index] = fetch(i, addresses[strided_[i].index], position, count, gathered[i]);
    if (strip_ < tile_) {
      Registers moving = registers;
      strips_->run({{moving.data(), moving.size()}, advances_.data(), distant_}, count);
    } else {
      for (const Instruction& instruction : instructions_) instruction.run(registers.data(), count);
    }
    after_tile(registers, position, count);
  }
}

TileLoop::Stream TileLoop::stream(size_t index, const Tensor& tensor) {
  return {static_cast<uint16_t>(index), static_cast<uint16_t>(element_size(impl(tensor).dtype))};
}

bool TileLoop::is_beyond_cache() const {
  return count_ * std::ssize(adjacent_) * kUsualElement > kCachesThatMakeAStream * core::level2_cache_bytes();
}

bool TileLoop::repeats_one_row(size_t operand) const {
  const IntArrayRef strides = loop_->strides(operand).slice(1);
  return std::ranges::count(strides, 0) == std::ssize(strides);
}

// One instruction passes nothing on. If it waits for memory, it reads best in long runs, so only its
// repeated operands count against the cache.
void TileLoop::choose_tile(bool writes_rows) {
  const bool is_single = instructions_.size() == 1;
  bool streams = is_single && is_beyond_cache();
  for (size_t i = 0; i < strided_.size(); ++i) streams = streams && repeats_one_row(i);
  int64_t hot = is_single ? kMaxOperands : kHotRegisters;
  if (streams) hot = std::max<int64_t>(std::ssize(uniform_) + std::ssize(strided_), 1);
  tile_ = std::min(count_, core::level1_cache_bytes() / (hot * kUsualElement));
  shortest_row_ = streams ? tile_ : std::min(tile_, kRowElementsPerInstruction * std::ssize(instructions_));
  if (writes_rows) shortest_row_ = 0;
}

void TileLoop::choose_strip(const TileRun& run) {
  strip_ = strips_ == nullptr ? tile_ : std::min(tile_, strips_->length());
  advances_.resize(run.inputs.size() + run.outputs.size() + run.temporaries);
  if (strip_ == tile_) return;
  for (const Streams* kind : {&adjacent_, &strided_}) {
    for (const Stream& stream : *kind) advances_[stream.index] = strip_ * stream.width;
  }
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    if (const Tensor* sums = run.outputs[i].column_sums)
      advances_[run.inputs.size() + i] = strip_ * static_cast<int64_t>(element_size(sums->dtype()));
  }
  if (!is_beyond_cache()) return;
  for (const Stream& stream : adjacent_) distant_.push_back(stream.index);
}

void TileLoop::lay_out_scratch(const TileRun& run) {
  core::SmallVector<size_t, 32> widths(advances_.size(), run.widest_temporary);
  for (const Stream& stream : adjacent_) widths[stream.index] = 0;
  for (const Streams* kind : {&uniform_, &strided_}) {
    for (const Stream& stream : *kind) widths[stream.index] = stream.width;
  }
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    if (run.outputs[i].tensor == nullptr)
      widths[run.inputs.size() + i] = element_size(run.outputs[i].column_sums->dtype());
  }
  scratch_offsets_.push_back(0);
  for (size_t i = 0; i < widths.size(); ++i) {
    const int64_t bytes = (advances_[i] == 0 ? strip_ : tile_) * static_cast<int64_t>(widths[i]);
    scratch_offsets_.push_back(scratch_offsets_.back() + (bytes == 0 ? 0 : room_for(bytes)));
  }
}

// Tiles end where rows do.
int64_t TileLoop::tile_length(int64_t position) const {
  if (!loop_) return tile_;
  const int64_t row = loop_->sizes()[0];
  return std::min(tile_, (row >= shortest_row_ ? row : tile_ / row * row) - position % row);
}

std::byte* TileLoop::fetch(size_t operand, std::byte* first, int64_t position, int64_t count,
                           Gathered& held) const {
  const Stream& stream = strided_[operand];
  const StridedLoop& loop = *loop_;
  const IntArrayRef strides = loop.strides(operand);
  const int64_t column = position % loop.sizes()[0];
  std::byte* tile = held.tile;
  if (strides[0] == 1 && column + count <= loop.sizes()[0]) {
    if (strides.size() == 2) return first + (position / loop.sizes()[0] * strides[1] + column) * stream.width;
    loop.for_each_run<1>(
        position, position + 1,
        [&](const auto& offset, int64_t /*count*/) { tile = first + offset[0] * stream.width; }, operand);
    return tile;
  }
  if (repeats_one_row(operand) && held.column == column && held.count >= count) return tile;
  visit_width(stream.width, [&]<class T>() {
    T* next = reinterpret_cast<T*>(tile);
    loop.for_each_run<1>(
        position, position + count,
        [&](const auto& offset, int64_t length) {
          const T* source = reinterpret_cast<const T*>(first) + offset[0];
          T* run = std::exchange(next, next + length);
          strides[0] == 0 ? fill_lines(run, *source, length) : gather_run(run, source, strides[0], length);
        },
        operand);
  });
  held = {tile, column, count};
  return tile;
}

}  // namespace eagre::kernels
