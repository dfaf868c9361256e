#pragma once

#include <optional>

#include "core/function_ref.hpp"
#include "kernels/fused/tile_program.hpp"
#include "kernels/loop/strided_loop.hpp"

namespace eagre::kernels {

inline constexpr size_t kWidestElement = 16;

/// Repeats one element. It writes whole cache lines, so the last may run past `count`.
void splat(std::byte* tile, const std::byte* value, size_t width, int64_t count);

/// A program laid out for the sizes and strides of its operands: where each register lies for each tile.
class TileLoop {
 public:
  using Registers = core::SmallVector<std::byte*, 32>;
  using AfterTile = core::FunctionRef<void(const Registers& registers, int64_t position, int64_t count)>;

  explicit TileLoop(const TileRun& run);

  int64_t count() const { return count_; }
  /// Takes the address of each input and output. Calls `after_tile` once the instructions have run on each
  /// tile.
  void run_range(std::byte* const* addresses, int64_t begin, int64_t end, AfterTile after_tile) const;

 private:
  // A register that moves through memory with the tile.
  struct Stream {
    uint16_t index;
    uint16_t width;
  };
  using Streams = core::SmallVector<Stream, 16>;

  // What a strided input's tile holds, so that a repeated row is gathered once.
  struct Gathered {
    std::byte* tile = nullptr;
    int64_t column = -1;
    int64_t count = 0;
  };

  static Stream stream(size_t index, const Tensor& tensor);
  bool is_beyond_cache() const;
  bool repeats_one_row(size_t operand) const;
  void choose_tile(bool writes_rows);
  void choose_strip(const TileRun& run);
  void lay_out_scratch(const TileRun& run);
  int64_t tile_length(int64_t position) const;
  std::byte* fetch(size_t operand, std::byte* first, int64_t position, int64_t count, Gathered& held) const;

  ArrayRef<Instruction> instructions_;
  const StripProgram* strips_;
  int64_t count_;
  int64_t tile_ = 0, strip_ = 0;
  int64_t shortest_row_ = 0;  // Shorter rows share a tile.
  Streams adjacent_, uniform_, strided_;
  std::optional<StridedLoop> loop_;
  // How many bytes each register moves from one strip to the next. One that stays holds a single strip.
  core::SmallVector<int64_t, 32> advances_;
  core::SmallVector<uint16_t, 16> distant_;
  core::SmallVector<int64_t, 32> scratch_offsets_;  // Of each register, and last of the end.
};

}  // namespace eagre::kernels
