#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "eagre/array_ref.hpp"
#include "eagre/dtype.hpp"
#include "eagre/error.hpp"
#include "eagre/hook_handle.hpp"
#include "eagre/scalar.hpp"
#include "eagre/tensor_options.hpp"

namespace eagre {

namespace core {
struct TensorImpl;
}

class Tensor;
using TensorList = ArrayRef<Tensor>;

/// A handle to a strided array and to its history. Copying the handle shares both; `clone()` copies the data.
class Tensor {
 public:
  /// An undefined tensor: an absent gradient, or an optional argument left out.
  Tensor() = default;
  Tensor(std::nullopt_t /*absent*/) {}
  Tensor(const Tensor& other) noexcept : impl_(other.impl_) {
    if (impl_ != nullptr) retain();
  }
  Tensor(Tensor&& other) noexcept : impl_(std::exchange(other.impl_, nullptr)) {}
  ~Tensor() {
    if (impl_ != nullptr) release();
  }

  /// Assigning to a variable rebinds the handle.
  Tensor& operator=(const Tensor& other) & noexcept { return *this = Tensor(other); }
  Tensor& operator=(Tensor&& other) & noexcept {
    Tensor taken(std::move(other));
    std::swap(impl_, taken.impl_);
    return *this;
  }

  /// Assigning to a temporary, as in `a[i] = b[j]` or `a[i] = 0`, writes the data.
  Tensor& operator=(const Tensor& source) &&;
  Tensor& operator=(Tensor&& source) &&;
  Tensor& operator=(Scalar value) &&;

  bool defined() const { return impl_ != nullptr; }
  /// Whether both handles name the same tensor.
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }
  /// Whether both tensors are views of the same memory.
  bool is_alias_of(const Tensor& other) const;

  /// @name Shape and type
  /// @{
  int64_t dim() const;
  int64_t ndimension() const { return dim(); }
  int64_t numel() const;
  IntArrayRef sizes() const;
  int64_t size(int64_t dim) const;
  IntArrayRef strides() const;
  int64_t stride(int64_t dim) const;
  int64_t storage_offset() const;
  bool is_contiguous() const;
  Dtype dtype() const;
  Dtype scalar_type() const { return dtype(); }
  TensorOptions options() const { return dtype(); }
  bool is_floating_point() const { return eagre::is_floating_point(dtype()); }
  size_t element_size() const { return eagre::element_size(dtype()); }
  size_t nbytes() const { return static_cast<size_t>(numel()) * element_size(); }
  /// @}

  /// @name Reading and writing elements
  /// @{
  /// The only element.
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }

  /// The first element's address. Ask for it before `strides()`: a tensor whose layout the library chose,
  /// such as a convolution's result, becomes row-major here. Autograd does not see writes through it.
  void* data_ptr() const;
  /// As above, after checking that the elements are of type `T`.
  template <Element T>
  T* data_ptr() const {
    return static_cast<T*>(checked_data(dtype_of<T>()));
  }

  /// The elements in row-major order, converted to `T`.
  template <Element T>
  std::vector<T> to_vector() const {
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<uint8_t> bytes(static_cast<size_t>(numel()));
      export_to(bytes.data(), kBool);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(static_cast<size_t>(numel()));
      export_to(values.data(), dtype_of<T>());
      return values;
    }
  }
  /// @}

  /// @name Autograd
  /// @{
  bool requires_grad() const;
  /// Turns gradient tracking on or off for a leaf.
  const Tensor& requires_grad_(bool required = true) const;
  const Tensor& set_requires_grad(bool required) const { return requires_grad_(required); }
  /// Whether the tensor was made by the user rather than by a recorded op.
  bool is_leaf() const;

  /// What `backward()` has accumulated, or an undefined tensor.
  Tensor grad() const;
  /// The gradient's slot, to replace or clear. Not to be used while another thread runs backward into it.
  Tensor& mutable_grad() const;
  /// Makes `backward()` fill `grad()` of a tensor that is not a leaf.
  void retain_grad() const;

  /// Adds the gradient of this tensor to `grad()` of the leaves that it depends on, or only of `inputs`.
  /// `gradient` may be left out for a tensor of one element. `retain_graph` defaults to `create_graph`.
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = {}, bool create_graph = false,
                TensorList inputs = {}) const;

  /// Calls `hook(gradient)` whenever this tensor's gradient is complete. A defined result replaces it.
  template <class Hook>
  HookHandle register_hook(Hook hook) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Hook&, Tensor>>) {
      return add_hook([hook = std::move(hook)](const Tensor& gradient) mutable {
        hook(gradient);
        return Tensor();
      });
    } else {
      return add_hook(std::move(hook));
    }
  }
  /// Calls `hook(grad())` each time a backward pass has finished adding to this leaf's gradient.
  HookHandle register_post_accumulate_grad_hook(std::function<void(const Tensor&)> hook) const;

  /// A tensor without history that shares this one's memory and version counter.
  Tensor detach() const;
  Tensor data() const { return detach(); }
  /// Forgets this tensor's history.
  const Tensor& detach_() const;
  /// Points this leaf at the memory of `source`, whose shape and dtype may differ.
  void set_data(const Tensor& source) const;
  /// How many in-place writes this tensor's memory has had.
  int64_t version() const;
  /// @}

 private:
  friend struct core::TensorImpl;

  void retain() const noexcept;
  void release() noexcept;
  void* checked_data(Dtype expected) const;
  void export_to(void* destination, Dtype dtype) const;
  HookHandle add_hook(std::function<Tensor(const Tensor&)> hook) const;

  core::TensorImpl* impl_ = nullptr;
};

}  // namespace eagre
