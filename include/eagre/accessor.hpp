#pragma once

#include <cstddef>
#include <cstdint>

#include "eagre/tensor.hpp"

namespace eagre {

namespace detail {
void check_accessor_rank(const Tensor& tensor, size_t rank);
[[noreturn]] void fail_accessor_index(int64_t index, int64_t size);
}  // namespace detail

/// Reads and writes the elements of a tensor of `Rank` dims as `accessor[i][j]`, checking each index.
/// It borrows from the tensor, whose address it takes as `data_ptr` does.
template <class T, size_t Rank>
class TensorAccessor {
  static_assert(Rank > 0, "read a 0-d tensor with item()");

 public:
  TensorAccessor(T* data, const int64_t* sizes, const int64_t* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  /// An element, or an accessor with one dim less.
  decltype(auto) operator[](int64_t index) const {
    if (index < 0 || index >= sizes_[0]) detail::fail_accessor_index(index, sizes_[0]);
    if constexpr (Rank == 1) {
      return data_[index * strides_[0]];
    } else {
      return TensorAccessor<T, Rank - 1>(data_ + index * strides_[0], sizes_ + 1, strides_ + 1);
    }
  }

  T* data() const { return data_; }
  IntArrayRef sizes() const { return {sizes_, Rank}; }
  IntArrayRef strides() const { return {strides_, Rank}; }
  int64_t size(int64_t dim) const { return sizes_[checked(dim)]; }
  int64_t stride(int64_t dim) const { return strides_[checked(dim)]; }

 private:
  static int64_t checked(int64_t dim) {
    if (dim < 0 || dim >= int64_t{Rank}) detail::fail_accessor_index(dim, Rank);
    return dim;
  }

  T* data_;
  const int64_t* sizes_;
  const int64_t* strides_;
};

template <class T, size_t Rank>
TensorAccessor<T, Rank> Tensor::accessor() const& {
  detail::check_accessor_rank(*this, Rank);
  T* const first = data_ptr<std::remove_const_t<T>>();
  return {first, sizes().data(), strides().data()};
}

}  // namespace eagre
