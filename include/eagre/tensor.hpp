#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "eagre/error.hpp"
#include "eagre/tensor/array_ref.hpp"
#include "eagre/tensor/dtype.hpp"
#include "eagre/tensor/grad_fn.hpp"
#include "eagre/tensor/hook_handle.hpp"
#include "eagre/tensor/options.hpp"
#include "eagre/tensor/scalar.hpp"

namespace eagre {

namespace core {
struct TensorImpl;
}

namespace indexing {
class TensorIndex;
}

template <class T, size_t Rank>
class TensorAccessor;

class Tensor;
using TensorList = ArrayRef<Tensor>;

/// A handle to a strided array and to its history. Copying the handle shares both; `clone()` copies the data.
class Tensor {
 public:
  /// An undefined tensor: an absent gradient, or an optional argument left out.
  Tensor() noexcept {}  // NOLINT(modernize-use-equals-default): default arguments below need it this early.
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
  /// Whether both handles name the same tensor. Inside `jit`, an argument is the tensor that was passed.
  bool is_same(const Tensor& other) const { return impl_ == other.impl_ || is_same_in_trace(other); }
  /// Whether both tensors are views of the same memory. A traced tensor has none, and is refused.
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
  bool is_complex() const { return eagre::is_complex(dtype()); }
  bool is_inexact() const { return eagre::is_inexact(dtype()); }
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

  /// The first element's address, from which `strides()` lead to the others. From then on, an op that needs
  /// these values for its gradient keeps a copy.
  void* data_ptr() const;
  /// As above, after checking that the elements are of type `T`.
  template <Element T>
  T* data_ptr() const {
    return static_cast<T*>(checked_data(dtype_of<T>()));
  }
  /// The address for a caller that reads at once, or fills a new tensor, and keeps no pointer. Ops then need
  /// no copy.
  void* transient_data() const;

  /// Checked access by `[i][j]`, defined in `eagre/accessor.hpp`. The tensor must outlive the accessor.
  template <class T, size_t Rank>
  TensorAccessor<T, Rank> accessor() const&;
  template <class T, size_t Rank>
  TensorAccessor<T, Rank> accessor() && = delete;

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

  /// What `backward()` has accumulated, or an undefined tensor. It is const so that `x.grad() = g`, which
  /// would be lost while there is no gradient, does not compile: write `x.mutable_grad() = g`.
  const Tensor grad() const;  // NOLINT(readability-const-return-type)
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

  /// @name Devices, memory formats and other spellings of libtorch's
  /// Every tensor is on the CPU, and asking for another device is an error.
  /// @{
  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  Device device() const { return kCPU; }
  TensorLayout layout() const { return TensorLayout::Strided; }
  bool is_cpu() const { return true; }
  bool is_cuda() const { return false; }
  bool is_sparse() const { return false; }
  bool is_pinned() const { return false; }
  int64_t get_device() const { return -1; }
  void remove_hook(HookHandle handle) const { handle.remove(); }
  // NOLINTEND(readability-convert-member-functions-to-static)
  Tensor cpu() const { return *this; }
  Tensor cuda() const { return to(kCUDA); }
  Tensor pin_memory() const { return cuda(); }
  Tensor to(TensorOptions options, bool non_blocking, bool copy = false,
            MemoryFormat format = MemoryFormat::Preserve) const;
  Tensor to(Device device, Dtype dtype, bool non_blocking = false, bool copy = false,
            MemoryFormat format = MemoryFormat::Preserve) const {
    return to(TensorOptions(device).dtype(dtype), non_blocking, copy, format);
  }
  Tensor toType(Dtype dtype) const { return to(dtype); }
  Tensor contiguous(MemoryFormat format) const;
  bool is_contiguous(MemoryFormat format) const;
  Tensor clone(MemoryFormat format) const { return clone().contiguous(format); }
  const Tensor& copy_(const Tensor& source, bool /*non_blocking*/) const { return copy_(source); }
  /// Gives a contiguous tensor another shape, and keeps as many of its first elements as fit.
  const Tensor& resize_(IntArrayRef size) const;
  /// Makes this handle undefined.
  void reset() { *this = Tensor(); }
  template <Element T>
  T* data() const {
    return data_ptr<T>();
  }
  template <Element T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <Element T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  bool is_nonzero() const { return item<double>() != 0; }
  /// The op that made this tensor, or null for a leaf.
  std::shared_ptr<GradFn> grad_fn() const;
  /// An address that only the handles to this tensor share.
  void* unsafeGetTensorImpl() const { return impl_; }
  /// @}

  // The methods below are the free functions of `eagre/ops/`, which describes them, with `*this` first.

  /// @name Copies and casts
  /// @{
  Tensor clone() const;
  Tensor contiguous() const;
  Tensor to(Dtype dtype) const;
  Tensor to(Dtype dtype, bool non_blocking, bool copy = false) const;
  Tensor to(TensorOptions options) const;
  Tensor to(const Tensor& other) const;
  Tensor type_as(const Tensor& other) const;
  Tensor new_empty(IntArrayRef size, TensorOptions options = {}) const;
  Tensor new_zeros(IntArrayRef size, TensorOptions options = {}) const;
  Tensor new_ones(IntArrayRef size, TensorOptions options = {}) const;
  Tensor new_full(IntArrayRef size, Scalar fill_value, TensorOptions options = {}) const;
  /// @}

  /// @name Views
  /// @{
  Tensor view(IntArrayRef size) const;
  Tensor reshape(IntArrayRef shape) const;
  Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
  Tensor unflatten(int64_t dim, IntArrayRef sizes) const;
  Tensor squeeze() const;
  Tensor squeeze(IntArrayRef dim) const;
  Tensor unsqueeze(int64_t dim) const;
  Tensor transpose(int64_t dim0, int64_t dim1) const;
  Tensor t() const;
  Tensor permute(IntArrayRef dims) const;
  Tensor movedim(IntArrayRef source, IntArrayRef destination) const;
  Tensor swapaxes(int64_t axis0, int64_t axis1) const;
  Tensor expand(IntArrayRef size) const;
  Tensor broadcast_to(IntArrayRef size) const;
  Tensor slice(int64_t dim = 0, std::optional<int64_t> start = {}, std::optional<int64_t> end = {},
               int64_t step = 1) const;
  Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
  Tensor select(int64_t dim, int64_t index) const;
  std::vector<Tensor> split(int64_t split_size, int64_t dim = 0) const;
  std::vector<Tensor> split(IntArrayRef split_sizes, int64_t dim = 0) const;
  std::vector<Tensor> split_with_sizes(IntArrayRef split_sizes, int64_t dim = 0) const;
  std::vector<Tensor> tensor_split(int64_t sections, int64_t dim = 0) const;
  std::vector<Tensor> tensor_split(IntArrayRef indices, int64_t dim = 0) const;
  std::vector<Tensor> tensor_split(const Tensor& indices_or_sections, int64_t dim = 0) const;
  std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
  std::vector<Tensor> unbind(int64_t dim = 0) const;
  Tensor diagonal(int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) const;
  Tensor unfold(int64_t dimension, int64_t size, int64_t step) const;
  Tensor as_strided(IntArrayRef size, IntArrayRef stride, std::optional<int64_t> storage_offset = {}) const;
  Tensor view_as(const Tensor& other) const;
  Tensor reshape_as(const Tensor& other) const;
  Tensor expand_as(const Tensor& other) const;
  Tensor mT() const;  // NOLINT(readability-identifier-naming)
  /// @}

  /// @name Rearranging
  /// @{
  Tensor repeat(IntArrayRef repeats) const;
  Tensor tile(IntArrayRef dims) const;
  Tensor repeat_interleave(int64_t repeats, std::optional<int64_t> dim = {}) const;
  Tensor repeat_interleave(const Tensor& repeats, std::optional<int64_t> dim = {}) const;
  Tensor flip(IntArrayRef dims) const;
  Tensor roll(IntArrayRef shifts, IntArrayRef dims = {}) const;
  Tensor rot90(int64_t k = 1, IntArrayRef dims = {0, 1}) const;
  Tensor diag(int64_t diagonal = 0) const;
  Tensor diag_embed(int64_t offset = 0, int64_t dim1 = -2, int64_t dim2 = -1) const;
  Tensor tril(int64_t diagonal = 0) const;
  Tensor triu(int64_t diagonal = 0) const;
  /// @}

  /// @name Indexing
  /// @{
  Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
  Tensor index_put(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                   bool accumulate = false) const;
  Tensor index_put(ArrayRef<indexing::TensorIndex> indices, Scalar value) const;
  Tensor index_select(int64_t dim, const Tensor& index) const;
  Tensor index_add(int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha = 1) const;
  Tensor index_copy(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor index_fill(int64_t dim, const Tensor& index, const Tensor& value) const;
  Tensor index_fill(int64_t dim, const Tensor& index, Scalar value) const;
  Tensor gather(int64_t dim, const Tensor& index) const;
  Tensor take_along_dim(const Tensor& indices, std::optional<int64_t> dim = {}) const;
  Tensor take(const Tensor& index) const;
  Tensor scatter(int64_t dim, const Tensor& index, const Tensor& src) const;
  Tensor scatter(int64_t dim, const Tensor& index, Scalar value) const;
  Tensor scatter_add(int64_t dim, const Tensor& index, const Tensor& src) const;
  Tensor scatter_reduce(int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce,
                        bool include_self = true) const;
  Tensor masked_select(const Tensor& mask) const;
  Tensor masked_scatter(const Tensor& mask, const Tensor& source) const;
  Tensor masked_fill(const Tensor& mask, const Tensor& value) const;
  Tensor masked_fill(const Tensor& mask, Scalar value) const;
  Tensor nonzero() const;
  Tensor operator[](int64_t index) const;
  Tensor operator[](const Tensor& index) const;
  /// @}

  /// @name Arithmetic
  /// @{
  Tensor add(const Tensor& other, Scalar alpha = 1) const;
  Tensor add(Scalar other, Scalar alpha = 1) const;
  Tensor sub(const Tensor& other, Scalar alpha = 1) const;
  Tensor sub(Scalar other, Scalar alpha = 1) const;
  Tensor mul(const Tensor& other) const;
  Tensor mul(Scalar other) const;
  Tensor neg() const;
  Tensor div(const Tensor& other) const;
  Tensor div(Scalar other) const;
  Tensor div(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
  Tensor div(Scalar other, std::optional<std::string_view> rounding_mode) const;
  Tensor floor_divide(const Tensor& other) const;
  Tensor floor_divide(Scalar other) const;
  Tensor remainder(const Tensor& other) const;
  Tensor remainder(Scalar other) const;
  Tensor fmod(const Tensor& other) const;
  Tensor fmod(Scalar other) const;
  Tensor pow(const Tensor& exponent) const;
  Tensor pow(Scalar exponent) const;
  Tensor square() const;
  Tensor reciprocal() const;
  Tensor abs() const;
  Tensor sign() const;
  Tensor lerp(const Tensor& end, const Tensor& weight) const;
  Tensor lerp(const Tensor& end, Scalar weight) const;
  Tensor addcmul(const Tensor& tensor1, const Tensor& tensor2, Scalar value = 1) const;
  Tensor addcdiv(const Tensor& tensor1, const Tensor& tensor2, Scalar value = 1) const;
  Tensor bitwise_and(const Tensor& other) const;
  Tensor bitwise_and(Scalar other) const;
  Tensor bitwise_or(const Tensor& other) const;
  Tensor bitwise_or(Scalar other) const;
  Tensor bitwise_xor(const Tensor& other) const;
  Tensor bitwise_xor(Scalar other) const;
  Tensor bitwise_not() const;
  Tensor bitwise_left_shift(const Tensor& other) const;
  Tensor bitwise_left_shift(Scalar other) const;
  Tensor bitwise_right_shift(const Tensor& other) const;
  Tensor bitwise_right_shift(Scalar other) const;
  /// @}

  /// @name Complex numbers
  /// @{
  Tensor conj() const;
  Tensor angle() const;
  Tensor sgn() const;
  Tensor adjoint() const;
  Tensor mH() const { return adjoint(); }  // NOLINT(readability-identifier-naming)
  /// @}

  /// @name Mathematical functions
  /// Called on a temporary, the commonest ones reuse its memory.
  /// @{
  Tensor relu() const&;
  Tensor relu() &&;
  Tensor tanh() const&;
  Tensor tanh() &&;
  Tensor sigmoid() const&;
  Tensor sigmoid() &&;
  Tensor exp() const&;
  Tensor exp() &&;
  Tensor log() const&;
  Tensor log() &&;
  Tensor sqrt() const&;
  Tensor sqrt() &&;
  Tensor rsqrt() const;
  Tensor exp2() const;
  Tensor expm1() const;
  Tensor log2() const;
  Tensor log10() const;
  Tensor log1p() const;
  Tensor logaddexp(const Tensor& other) const;
  Tensor xlogy(const Tensor& other) const;
  Tensor logit(std::optional<double> eps = {}) const;
  Tensor sin() const;
  Tensor cos() const;
  Tensor tan() const;
  Tensor asin() const;
  Tensor acos() const;
  Tensor atan() const;
  Tensor atan2(const Tensor& other) const;
  Tensor hypot(const Tensor& other) const;
  Tensor sinc() const;
  Tensor sinh() const;
  Tensor cosh() const;
  Tensor asinh() const;
  Tensor acosh() const;
  Tensor atanh() const;
  Tensor erf() const;
  Tensor erfc() const;
  Tensor erfinv() const;
  Tensor lgamma() const;
  Tensor digamma() const;
  Tensor polygamma(int64_t n) const;
  Tensor i0() const;
  Tensor floor() const;
  Tensor ceil() const;
  Tensor round() const;
  Tensor trunc() const;
  Tensor frac() const;
  Tensor nan_to_num(std::optional<double> nan = {}, std::optional<double> posinf = {},
                    std::optional<double> neginf = {}) const;
  Tensor prelu(const Tensor& weight) const;
  Tensor softmax(int64_t dim, std::optional<Dtype> dtype = {}) const;
  Tensor log_softmax(int64_t dim, std::optional<Dtype> dtype = {}) const;
  /// @}

  /// @name Comparisons
  /// @{
  Tensor eq(const Tensor& other) const;
  Tensor eq(Scalar other) const;
  Tensor ne(const Tensor& other) const;
  Tensor ne(Scalar other) const;
  Tensor lt(const Tensor& other) const;
  Tensor lt(Scalar other) const;
  Tensor le(const Tensor& other) const;
  Tensor le(Scalar other) const;
  Tensor gt(const Tensor& other) const;
  Tensor gt(Scalar other) const;
  Tensor ge(const Tensor& other) const;
  Tensor ge(Scalar other) const;
  Tensor isnan() const;
  Tensor isinf() const;
  Tensor isfinite() const;
  Tensor isclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false) const;
  bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false) const;
  bool equal(const Tensor& other) const;
  Tensor logical_and(const Tensor& other) const;
  Tensor logical_or(const Tensor& other) const;
  Tensor logical_xor(const Tensor& other) const;
  Tensor logical_not() const;
  Tensor maximum(const Tensor& other) const;
  Tensor minimum(const Tensor& other) const;
  Tensor clamp(std::optional<Scalar> min, std::optional<Scalar> max = {}) const;
  Tensor clamp(const Tensor& min, const Tensor& max = {}) const;
  Tensor clamp_min(Scalar min) const;
  Tensor clamp_min(const Tensor& min) const;
  Tensor clamp_max(Scalar max) const;
  Tensor clamp_max(const Tensor& max) const;
  Tensor clip(std::optional<Scalar> min, std::optional<Scalar> max = {}) const;
  Tensor clip(const Tensor& min, const Tensor& max = {}) const;
  /// This tensor where `condition` holds and `other` elsewhere.
  Tensor where(const Tensor& condition, const Tensor& other) const;
  Tensor where(const Tensor& condition, Scalar other) const;
  /// @}

  /// @name Reductions and scans
  /// @{
  Tensor sum(std::optional<Dtype> dtype = {}) const;
  Tensor sum(IntArrayRef dim, bool keepdim = false, std::optional<Dtype> dtype = {}) const;
  Tensor nansum(IntArrayRef dim = {}, bool keepdim = false, std::optional<Dtype> dtype = {}) const;
  Tensor mean(std::optional<Dtype> dtype = {}) const;
  Tensor mean(IntArrayRef dim, bool keepdim = false, std::optional<Dtype> dtype = {}) const;
  Tensor prod(std::optional<Dtype> dtype = {}) const;
  Tensor prod(int64_t dim, bool keepdim = false, std::optional<Dtype> dtype = {}) const;
  Tensor sum_to_size(IntArrayRef size) const;
  Tensor logsumexp(IntArrayRef dim, bool keepdim = false) const;
  Tensor max(const Tensor& other) const;
  Tensor max() const;
  std::tuple<Tensor, Tensor> max(int64_t dim, bool keepdim = false) const;
  Tensor min(const Tensor& other) const;
  Tensor min() const;
  std::tuple<Tensor, Tensor> min(int64_t dim, bool keepdim = false) const;
  Tensor amax(IntArrayRef dim = {}, bool keepdim = false) const;
  Tensor amin(IntArrayRef dim = {}, bool keepdim = false) const;
  Tensor argmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor argmin(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor all() const;
  Tensor all(IntArrayRef dim, bool keepdim = false) const;
  Tensor any() const;
  Tensor any(IntArrayRef dim, bool keepdim = false) const;
  Tensor count_nonzero(IntArrayRef dim = {}) const;
  Tensor norm(Scalar p = 2, IntArrayRef dim = {}, bool keepdim = false) const;
  Tensor cumsum(int64_t dim, std::optional<Dtype> dtype = {}) const;
  Tensor cumprod(int64_t dim, std::optional<Dtype> dtype = {}) const;
  Tensor logcumsumexp(int64_t dim) const;
  std::tuple<Tensor, Tensor> cummax(int64_t dim) const;
  std::tuple<Tensor, Tensor> cummin(int64_t dim) const;
  Tensor diff(int64_t n = 1, int64_t dim = -1) const;
  Tensor var(IntArrayRef dim = {}, Scalar correction = 1, bool keepdim = false) const;
  Tensor std(IntArrayRef dim = {}, Scalar correction = 1, bool keepdim = false) const;
  Tensor cov(int64_t correction = 1, const Tensor& fweights = {}, const Tensor& aweights = {}) const;
  Tensor corrcoef() const;
  Tensor var(std::same_as<bool> auto unbiased) const { return var({}, unbiased); }
  Tensor std(std::same_as<bool> auto unbiased) const { return this->std({}, unbiased); }
  /// @}

  /// @name Sorting and sampling
  /// @{
  std::tuple<Tensor, Tensor> topk(int64_t k, int64_t dim = -1, bool largest = true, bool sorted = true) const;
  std::tuple<Tensor, Tensor> kthvalue(int64_t k, int64_t dim = -1, bool keepdim = false) const;
  Tensor median() const;
  std::tuple<Tensor, Tensor> median(int64_t dim, bool keepdim = false) const;
  std::tuple<Tensor, Tensor> mode(int64_t dim = -1, bool keepdim = false) const;
  Tensor quantile(const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                  std::string_view interpolation = "linear") const;
  Tensor quantile(double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                  std::string_view interpolation = "linear") const;
  Tensor nanquantile(const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                     std::string_view interpolation = "linear") const;
  Tensor nanquantile(double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                     std::string_view interpolation = "linear") const;
  Tensor histc(int64_t bins = 100, Scalar min = 0, Scalar max = 0) const;
  Tensor bincount(const Tensor& weights = {}, int64_t minlength = 0) const;
  Tensor bernoulli() const;
  Tensor bernoulli(double p) const;
  Tensor multinomial(int64_t num_samples, bool replacement = false) const;
  std::tuple<Tensor, Tensor> sort(int64_t dim = -1, bool descending = false) const;
  Tensor argsort(int64_t dim = -1, bool descending = false) const;
  auto sort(std::same_as<bool> auto /*stable*/, int64_t dim = -1, bool descending = false) const {
    return sort(dim, descending);
  }
  Tensor argsort(std::same_as<bool> auto /*stable*/, int64_t dim = -1, bool descending = false) const {
    return argsort(dim, descending);
  }
  /// @}

  /// @name Products and linear algebra
  /// @{
  Tensor matmul(const Tensor& other) const;
  Tensor mm(const Tensor& mat2) const;
  Tensor bmm(const Tensor& mat2) const;
  Tensor mv(const Tensor& vec) const;
  Tensor dot(const Tensor& tensor) const;
  Tensor vdot(const Tensor& other) const;
  Tensor outer(const Tensor& vec2) const;
  Tensor addmm(const Tensor& mat1, const Tensor& mat2, Scalar beta = 1, Scalar alpha = 1) const;
  Tensor baddbmm(const Tensor& batch1, const Tensor& batch2, Scalar beta = 1, Scalar alpha = 1) const;
  Tensor kron(const Tensor& other) const;
  Tensor trace() const;
  Tensor inverse() const;
  Tensor det() const;
  Tensor logdet() const;
  Tensor pinverse(double rcond = 1e-15) const;
  Tensor matrix_exp() const;
  Tensor matrix_power(int64_t n) const;
  Tensor cholesky_solve(const Tensor& factor, bool upper = false) const;
  /// @}

  /// @name In-place ops
  /// Each writes the result of the op of that name to this tensor's memory, and returns this tensor.
  /// @{
  const Tensor& copy_(const Tensor& source) const;
  const Tensor& fill_(const Tensor& value) const;
  const Tensor& fill_(Scalar value) const;
  const Tensor& zero_() const;
  const Tensor& fill_diagonal_(Scalar fill_value, bool wrap = false) const;
  const Tensor& add_(const Tensor& other, Scalar alpha = 1) const;
  const Tensor& add_(Scalar other, Scalar alpha = 1) const;
  const Tensor& sub_(const Tensor& other, Scalar alpha = 1) const;
  const Tensor& sub_(Scalar other, Scalar alpha = 1) const;
  const Tensor& mul_(const Tensor& other) const;
  const Tensor& mul_(Scalar other) const;
  const Tensor& div_(const Tensor& other) const;
  const Tensor& div_(Scalar other) const;
  const Tensor& div_(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
  const Tensor& div_(Scalar other, std::optional<std::string_view> rounding_mode) const;
  const Tensor& neg_() const;
  const Tensor& floor_divide_(const Tensor& other) const;
  const Tensor& floor_divide_(Scalar other) const;
  const Tensor& remainder_(const Tensor& other) const;
  const Tensor& remainder_(Scalar other) const;
  const Tensor& fmod_(const Tensor& other) const;
  const Tensor& fmod_(Scalar other) const;
  const Tensor& pow_(const Tensor& exponent) const;
  const Tensor& pow_(Scalar exponent) const;
  const Tensor& square_() const;
  const Tensor& reciprocal_() const;
  const Tensor& abs_() const;
  const Tensor& sign_() const;
  const Tensor& sgn_() const;
  const Tensor& lerp_(const Tensor& end, const Tensor& weight) const;
  const Tensor& lerp_(const Tensor& end, Scalar weight) const;
  const Tensor& addcmul_(const Tensor& tensor1, const Tensor& tensor2, Scalar value = 1) const;
  const Tensor& addcdiv_(const Tensor& tensor1, const Tensor& tensor2, Scalar value = 1) const;
  const Tensor& bitwise_and_(const Tensor& other) const;
  const Tensor& bitwise_and_(Scalar other) const;
  const Tensor& bitwise_or_(const Tensor& other) const;
  const Tensor& bitwise_or_(Scalar other) const;
  const Tensor& bitwise_xor_(const Tensor& other) const;
  const Tensor& bitwise_xor_(Scalar other) const;
  const Tensor& bitwise_not_() const;
  const Tensor& bitwise_left_shift_(const Tensor& other) const;
  const Tensor& bitwise_left_shift_(Scalar other) const;
  const Tensor& bitwise_right_shift_(const Tensor& other) const;
  const Tensor& bitwise_right_shift_(Scalar other) const;
  const Tensor& eq_(const Tensor& other) const;
  const Tensor& eq_(Scalar other) const;
  const Tensor& ne_(const Tensor& other) const;
  const Tensor& ne_(Scalar other) const;
  const Tensor& lt_(const Tensor& other) const;
  const Tensor& lt_(Scalar other) const;
  const Tensor& le_(const Tensor& other) const;
  const Tensor& le_(Scalar other) const;
  const Tensor& gt_(const Tensor& other) const;
  const Tensor& gt_(Scalar other) const;
  const Tensor& ge_(const Tensor& other) const;
  const Tensor& ge_(Scalar other) const;
  const Tensor& logical_and_(const Tensor& other) const;
  const Tensor& logical_or_(const Tensor& other) const;
  const Tensor& logical_xor_(const Tensor& other) const;
  const Tensor& logical_not_() const;
  const Tensor& relu_() const;
  const Tensor& tanh_() const;
  const Tensor& sigmoid_() const;
  const Tensor& exp_() const;
  const Tensor& exp2_() const;
  const Tensor& expm1_() const;
  const Tensor& log_() const;
  const Tensor& log1p_() const;
  const Tensor& log2_() const;
  const Tensor& log10_() const;
  const Tensor& xlogy_(const Tensor& other) const;
  const Tensor& logit_(std::optional<double> eps = {}) const;
  const Tensor& sqrt_() const;
  const Tensor& rsqrt_() const;
  const Tensor& sin_() const;
  const Tensor& cos_() const;
  const Tensor& tan_() const;
  const Tensor& asin_() const;
  const Tensor& acos_() const;
  const Tensor& atan_() const;
  const Tensor& atan2_(const Tensor& other) const;
  const Tensor& hypot_(const Tensor& other) const;
  const Tensor& sinh_() const;
  const Tensor& cosh_() const;
  const Tensor& asinh_() const;
  const Tensor& acosh_() const;
  const Tensor& atanh_() const;
  const Tensor& sinc_() const;
  const Tensor& erf_() const;
  const Tensor& erfc_() const;
  const Tensor& erfinv_() const;
  const Tensor& lgamma_() const;
  const Tensor& digamma_() const;
  const Tensor& polygamma_(int64_t n) const;
  const Tensor& i0_() const;
  const Tensor& floor_() const;
  const Tensor& ceil_() const;
  const Tensor& round_() const;
  const Tensor& trunc_() const;
  const Tensor& frac_() const;
  const Tensor& nan_to_num_(std::optional<double> nan = {}, std::optional<double> posinf = {},
                            std::optional<double> neginf = {}) const;
  const Tensor& clamp_(std::optional<Scalar> min, std::optional<Scalar> max = {}) const;
  const Tensor& clamp_(const Tensor& min, const Tensor& max = {}) const;
  const Tensor& clamp_min_(Scalar min) const;
  const Tensor& clamp_min_(const Tensor& min) const;
  const Tensor& clamp_max_(Scalar max) const;
  const Tensor& clamp_max_(const Tensor& max) const;
  const Tensor& clip_(std::optional<Scalar> min, std::optional<Scalar> max = {}) const;
  const Tensor& clip_(const Tensor& min, const Tensor& max = {}) const;
  const Tensor& masked_fill_(const Tensor& mask, const Tensor& value) const;
  const Tensor& masked_fill_(const Tensor& mask, Scalar value) const;
  const Tensor& masked_scatter_(const Tensor& mask, const Tensor& source) const;
  const Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                           bool accumulate = false) const;
  const Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, Scalar value) const;
  const Tensor& index_add_(int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha = 1) const;
  const Tensor& index_copy_(int64_t dim, const Tensor& index, const Tensor& source) const;
  const Tensor& index_fill_(int64_t dim, const Tensor& index, const Tensor& value) const;
  const Tensor& index_fill_(int64_t dim, const Tensor& index, Scalar value) const;
  const Tensor& scatter_(int64_t dim, const Tensor& index, const Tensor& src) const;
  const Tensor& scatter_(int64_t dim, const Tensor& index, Scalar value) const;
  const Tensor& scatter_add_(int64_t dim, const Tensor& index, const Tensor& src) const;
  const Tensor& scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce,
                                bool include_self = true) const;
  const Tensor& tril_(int64_t diagonal = 0) const;
  const Tensor& triu_(int64_t diagonal = 0) const;
  const Tensor& cumsum_(int64_t dim, std::optional<Dtype> dtype = {}) const;
  const Tensor& cumprod_(int64_t dim, std::optional<Dtype> dtype = {}) const;
  const Tensor& baddbmm_(const Tensor& batch1, const Tensor& batch2, Scalar beta = 1, Scalar alpha = 1) const;
  const Tensor& addmm_(const Tensor& mat1, const Tensor& mat2, Scalar beta = 1, Scalar alpha = 1) const;
  /// @}

  /// @name In-place changes of shape
  /// Every handle to this tensor sees the new shape. The elements stay where they are.
  /// @{
  const Tensor& squeeze_() const;
  const Tensor& squeeze_(IntArrayRef dim) const;
  const Tensor& unsqueeze_(int64_t dim) const;
  const Tensor& transpose_(int64_t dim0, int64_t dim1) const;
  const Tensor& swapaxes_(int64_t axis0, int64_t axis1) const { return transpose_(axis0, axis1); }
  const Tensor& t_() const;
  /// @}

  /// @name Filling with random values
  /// @{
  const Tensor& uniform_(double from = 0, double to = 1) const;
  const Tensor& normal_(double mean = 0, double std = 1) const;
  const Tensor& exponential_(double lambda = 1) const;
  const Tensor& bernoulli_(double p = 0.5) const;
  const Tensor& bernoulli_(const Tensor& p) const;
  /// Whole numbers in [from, to).
  const Tensor& random_(int64_t to) const;
  const Tensor& random_(int64_t from, int64_t to) const;
  /// @}

 private:
  friend struct core::TensorImpl;

  bool is_same_in_trace(const Tensor& other) const;
  void retain() const noexcept;
  void release() noexcept;
  void* checked_data(Dtype expected) const;
  void export_to(void* destination, Dtype dtype) const;
  HookHandle add_hook(std::function<Tensor(const Tensor&)> hook) const;

  core::TensorImpl* impl_ = nullptr;
};

}  // namespace eagre
