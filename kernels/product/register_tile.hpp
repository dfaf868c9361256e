// The innermost loop of products and convolutions, which keeps a tile of the result in registers. Include it
// after `simd.hpp`.
#if defined(EAGRE_REGISTER_TILE) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_REGISTER_TILE
#undef EAGRE_REGISTER_TILE
#else
#define EAGRE_REGISTER_TILE
#endif

// A tile stays in registers only if the loops over it are unrolled before the compiler places it.
#ifndef EAGRE_UNROLLED
#define EAGRE_UNROLLED _Pragma("GCC unroll 24")
#endif

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

inline constexpr int kVectorRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
/// Three quarters of the registers hide the latency of the multiply-add units, and leave room for factors.
inline constexpr int kTileSums = kVectorRegisters / 4 * 3;
/// The usual tile is two vectors wide, as is a *panel*: the columns of the right factor that it reads.
inline constexpr int kTileRows = kTileSums / 2;
template <class T>
inline constexpr int64_t kPanelWidth = 2 * Vec<T>::kLanes;

/// A tile as a sum of outer products: each element of the left factor times some vectors of the right.
template <class T, int Rows, int Vectors>
struct RegisterTile {
  using V = Vec<T>;
  static constexpr int64_t kWidth = Vectors * V::kLanes;

  /// `left.factor(row, vector)` gives the elements of the present term, and `left.advance()` moves on.
  template <class Left>
  HWY_INLINE void multiply(Left left, const T* right, int64_t right_stride, int64_t depth) {
    EAGRE_UNROLLED for (V& sum : sums) sum = V::splat(0);
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k, left.advance(), right += right_stride) {
      V factors[Vectors];
      EAGRE_UNROLLED for (int i = 0; i < Vectors; ++i) factors[i] = V::load(right + i * V::kLanes);
      EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) {
        EAGRE_UNROLLED for (int i = 0; i < Vectors; ++i) at(row, i) =
            multiply_add(left.factor(row, i), factors[i], at(row, i));
      }
    }
  }

  /// `rows(row)` gives the address of each row's first element.
  template <class RowAddress>
  HWY_INLINE void add(const RowAddress& rows) {
    EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) {
      const T* source = rows(row);
      EAGRE_UNROLLED for (int i = 0; i < Vectors; ++i) at(row, i) =
          at(row, i) + V::load(source + i * V::kLanes);
    }
  }

  template <class RowAddress>
  HWY_INLINE void store(const RowAddress& rows) {
    EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) {
      T* target = rows(row);
      EAGRE_UNROLLED for (int i = 0; i < Vectors; ++i) at(row, i).store(target + i * V::kLanes);
    }
  }

  HWY_INLINE V& at(int row, int i) { return sums[row * Vectors + i]; }

  V sums[Rows * Vectors];
};

/// Rows that lie `stride` apart.
template <class T>
struct EvenRows {
  HWY_INLINE T* operator()(int row) const { return first + row * stride; }

  T* first;
  int64_t stride;
};

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
