// What a `Tensor` points at, and the ways to make one without running an op.
#pragma once

#include <memory>

#include "core/memory/storage.hpp"
#include "core/ref.hpp"
#include "core/shape.hpp"
#include "eagre/tensor.hpp"

namespace eagre::core {

/// Where a tensor came from. The engine defines the kinds; a tensor only keeps them alive.
class History : public RefCounted {
 public:
  virtual void destroy() noexcept = 0;
  /// Called when the tensor whose `gradient_slot` this is goes away.
  virtual void abandon() noexcept {}

 protected:
  ~History() = default;
};

/// Every value that an op takes is a `Tensor`, so that graphs, records and plans need one kind of slot.
enum class ValueKind : uint8_t {
  Array,  ///< Elements, or only their shape while there is no storage.
  Ints,   ///< A short list of integers, such as sizes or bounds, held in `sizes`.
  Box,    ///< A C++ object, such as a user's gradient rule.
};

struct TensorImpl : RefCounted {
  static TensorImpl* of(const Tensor& tensor) { return tensor.impl_; }
  /// A new header without storage, from the arguments of a constructor.
  template <class... Arguments>
  static Tensor make(Arguments&&... arguments);

  TensorImpl(ValueKind value_kind, Dtype type) : kind(value_kind), dtype(type) {}
  /// With the kind and the shape of `model`.
  TensorImpl(const TensorImpl& model, Dtype type)
      : kind(model.kind), dtype(type), numel(model.numel), sizes(model.sizes) {}
  /// With its dtype and its place in memory too.
  TensorImpl(const TensorImpl& model, Ref<Storage> memory)
      : kind(model.kind),
        dtype(model.dtype),
        contiguous(model.contiguous),
        is_concealed(model.is_concealed),
        data(model.data),
        numel(model.numel),
        storage(std::move(memory)),
        sizes(model.sizes),
        strides(model.strides) {}
  ~TensorImpl() {
    if (gradient_slot) gradient_slot->abandon();
  }

  /// The first element, from which `strides` lead to the others.
  template <class T>
  T* data_as() const {
    if (is_concealed) [[unlikely]]
      reveal();
    return reinterpret_cast<T*>(data);
  }
  [[gnu::cold]] void reveal() const;
  int64_t rank() const { return static_cast<int64_t>(sizes.size()); }

  ValueKind kind = ValueKind::Array;
  Dtype dtype = kFloat32;
  bool contiguous = true;
  bool is_concealed =
      false;  ///< The storage may have a hidden order, which `strides` and `data` do not show.
  std::byte* data = nullptr;  ///< Places the tensor in its storage. Elements are reached through `data_as`.
  int64_t numel = 0;
  Ref<Storage> storage;

  Ref<History> history;         ///< Null unless a gradient is required.
  uint32_t history_output = 0;  ///< Which of the record's results this is.
  /// Counts the in-place writes that replaced `history`. A view that lags behind its base has a stale
  /// history.
  uint32_t history_epoch = 0;
  Tensor base;                 ///< For a view, the tensor that owns the memory. Never a view itself.
  Ref<History> gradient_slot;  ///< Holds `grad()`. For a leaf that requires a gradient it is also `history`.
  Ref<History>
      derivation;  ///< How a large result could be computed again. See `engine/record/derivation.hpp`.
  bool is_untracked_view = false;  ///< Made with recording off, so it does not follow its base's history.
  uint32_t binding = 0;            ///< For a placeholder, its number in the trace that made it.

  Shape sizes;
  Shape strides;
};

[[noreturn]] void fail_undefined();

/// The header of `tensor`, which must be defined.
inline TensorImpl& impl(const Tensor& tensor) {
  TensorImpl* header = TensorImpl::of(tensor);
  if (header == nullptr) [[unlikely]]
    fail_undefined();
  return *header;
}

/// The first element, unchecked and in whatever layout the tensor has.
template <class T>
T* data(const Tensor& tensor) {
  return impl(tensor).data_as<T>();
}

inline bool has_data(const Tensor& tensor) { return static_cast<bool>(impl(tensor).storage); }

/// As `is_same`, but the placeholder of an argument is not that argument.
inline bool have_one_header(const Tensor& a, const Tensor& b) {
  return TensorImpl::of(a) == TensorImpl::of(b);
}

/// As `is_alias_of`, where either may be a placeholder, which has none.
inline bool have_one_storage(const Tensor& a, const Tensor& b) {
  return has_data(a) && impl(a).storage.get() == impl(b).storage.get();
}

/// A shape and a dtype without storage: what a shape rule returns and a kernel then fills.
Tensor placeholder(IntArrayRef sizes, Dtype dtype, std::string_view op = "empty");
/// A placeholder with the shape and kind of `tensor`.
Tensor placeholder_like(const Tensor& tensor);
Tensor placeholder_like(const Tensor& tensor, Dtype dtype);

/// Gives a placeholder uninitialised row-major memory.
void allocate(const Tensor& tensor);
/// Gives a placeholder uninitialised memory with these strides.
void allocate(const Tensor& tensor, IntArrayRef strides);
/// Makes a placeholder a window on the memory of `source`, starting `offset` elements after its first.
void share_memory(const Tensor& tensor, const Tensor& source, IntArrayRef strides, int64_t offset = 0);

/// An uninitialised row-major tensor.
Tensor new_tensor(IntArrayRef sizes, Dtype dtype);
/// A row-major tensor at the start of `storage`.
Tensor tensor_on(Storage& storage, IntArrayRef sizes, Dtype dtype);
/// A header of its own, without history, for the memory of `tensor`.
Tensor alias(const Tensor& tensor);
/// As `alias`, for a result that is still being made, and that no other thread has seen.
Tensor alias_of_result(const Tensor& result);
/// As `alias`, with another geometry. Nothing is checked.
Tensor alias(const Tensor& tensor, IntArrayRef sizes, IntArrayRef strides, int64_t offset = 0);
/// Points `tensor` at the memory, shape and dtype of `source`, and leaves its history alone.
void adopt_memory(const Tensor& tensor, const Tensor& source);
/// Whether overwriting the memory of `tensor` is invisible to every other handle.
inline bool is_sole_owner(const Tensor& tensor) {
  const TensorImpl& header = impl(tensor);
  return header.has_one_owner() && header.storage->has_one_owner() && !header.storage->is_borrowed();
}

/// A 0-d tensor.
Tensor constant(Scalar value, Dtype dtype);
/// The element at `address`.
Scalar read_element(const std::byte* address, Dtype dtype);

/// Integers that an op binds at run time, so that their values stay out of plan keys.
Tensor ints(IntArrayRef values);
inline IntArrayRef ints_of(const Tensor& value) { return impl(value).sizes; }

Tensor box(std::shared_ptr<void> object);
template <class T>
T& unbox(const Tensor& value) {
  return *data<T>(value);
}

}  // namespace eagre::core
