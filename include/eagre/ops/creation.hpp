// Factories, copies and casts. A factory makes float32 unless its options or its arguments say otherwise.
#pragma once

#include <initializer_list>

#include "eagre/tensor.hpp"

namespace eagre {

/// A tensor whose elements are not initialised.
Tensor empty(IntArrayRef size, TensorOptions options = {});
Tensor empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options = {});

/// A tensor of one repeated value. `full` makes bool or int64 from a value of that kind.
Tensor zeros(IntArrayRef size, TensorOptions options = {});
Tensor ones(IntArrayRef size, TensorOptions options = {});
Tensor full(IntArrayRef size, Scalar fill_value, TensorOptions options = {});
Tensor scalar_tensor(Scalar value, TensorOptions options = {});

/// A tensor with the shape of `self` and, by default, its dtype.
Tensor empty_like(const Tensor& self, TensorOptions options = {});
Tensor zeros_like(const Tensor& self, TensorOptions options = {});
Tensor ones_like(const Tensor& self, TensorOptions options = {});
Tensor full_like(const Tensor& self, Scalar fill_value, TensorOptions options = {});

/// The values from `start` up to, but without, `end`. They are int64 if every argument is an integer.
Tensor arange(Scalar end, TensorOptions options = {});
Tensor arange(Scalar start, Scalar end, TensorOptions options = {});
Tensor arange(Scalar start, Scalar end, Scalar step, TensorOptions options = {});

/// `steps` evenly spaced values from `start` to `end`, both included, or `base` to the power of those.
Tensor linspace(Scalar start, Scalar end, int64_t steps, TensorOptions options = {});
Tensor logspace(Scalar start, Scalar end, int64_t steps, double base = 10, TensorOptions options = {});

/// An identity matrix.
Tensor eye(int64_t n, TensorOptions options = {});
Tensor eye(int64_t n, int64_t m, TensorOptions options = {});

/// The rows and the columns of the elements that `tril` or `triu` keeps, as `[2, count]`, by default in
/// int64.
Tensor tril_indices(int64_t row, int64_t col, int64_t offset = 0, TensorOptions options = {});
Tensor triu_indices(int64_t row, int64_t col, int64_t offset = 0, TensorOptions options = {});

/// Called with the address given to `from_blob` when the last tensor over it is gone.
using Deleter = std::function<void(void*)>;

/// A tensor over the caller's memory, without a copy. Without a deleter the memory must outlive the tensor.
/// It may be reused before backward, since an op that needs the values for its gradient keeps a copy.
Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, Deleter deleter, TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, Deleter deleter,
                 TensorOptions options = {});

/// A number, or a braced list of them nested to any depth: what `tensor` takes. It borrows the lists.
class NestedList {
 public:
  NestedList() = default;
  NestedList(const std::initializer_list<NestedList>& items) : items_(items) {}
  template <class T>
  requires(std::is_arithmetic_v<T> || ComplexNumber<T>) NestedList(T number) : number_(number) {}

  /// The number, unless this is a list.
  const std::optional<Scalar>& number() const { return number_; }
  ArrayRef<NestedList> items() const { return items_; }

 private:
  std::optional<Scalar> number_;
  ArrayRef<NestedList> items_;
};

/// A tensor from literals, as in `tensor({{1, 2}, {3, 4}})`: bool, int64, float32 or complex64, by the
/// widest kind.
Tensor tensor(const NestedList& values, TensorOptions options = {});

/// A 1-d copy of a `std::vector`, `std::array`, `std::span` or `ArrayRef`, with the dtype of its elements.
template <class Container, Element T = typename Container::value_type>
Tensor tensor(const Container& values, TensorOptions options = {}) {
  const Tensor staged = empty(static_cast<int64_t>(values.size()), dtype_of<T>());
  T* next = static_cast<T*>(staged.transient_data());
  for (const T value : values) *next++ = value;
  return staged.to(options.dtype_or(dtype_of<T>())).requires_grad_(options.requires_grad());
}

/// A copy in new memory. Gradients flow through it.
Tensor clone(const Tensor& self);
/// `self` if it is row-major already, or else a row-major copy.
Tensor contiguous(const Tensor& self);
/// `self` if it has that dtype already, or else a converted copy. Complex numbers convert only to complex
/// ones and to bool.
Tensor to(const Tensor& self, Dtype dtype);

}  // namespace eagre
