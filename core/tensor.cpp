// The members of `Tensor` that only read its header.
#include "eagre/tensor.hpp"

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "core/thread_state.hpp"

namespace eagre {
namespace {

const core::TensorImpl& with_sizes(const Tensor& tensor) {
  const core::TensorImpl& header = core::impl(tensor);
  if (header.data == nullptr && core::thread_state().sizes_hidden) [[unlikely]] {
    fail("sizes", "a traced gradient rule serves every size, so it cannot read one");
  }
  return header;
}

const core::TensorImpl& with_memory(std::string_view op, const Tensor& tensor) {
  if (!core::has_data(tensor)) [[unlikely]]
    fail(op, "a traced tensor has no memory");
  return core::impl(tensor);
}

int64_t existing_dim(std::string_view op, int64_t dim, int64_t rank) {
  if (rank == 0) fail(op, "a 0-d tensor has no dimension ", dim);
  return core::wrap_dim(op, dim, rank);
}

}  // namespace

int64_t Tensor::dim() const { return core::impl(*this).rank(); }
Dtype Tensor::dtype() const { return core::impl(*this).dtype; }
int64_t Tensor::numel() const { return with_sizes(*this).numel; }
IntArrayRef Tensor::sizes() const { return with_sizes(*this).sizes; }
int64_t Tensor::size(int64_t dim) const { return sizes()[existing_dim("size", dim, this->dim())]; }
IntArrayRef Tensor::strides() const { return with_memory("strides", *this).strides; }
int64_t Tensor::stride(int64_t dim) const { return strides()[existing_dim("stride", dim, this->dim())]; }
bool Tensor::is_contiguous() const { return core::impl(*this).contiguous; }
int64_t Tensor::version() const { return with_memory("version", *this).storage->version(); }

int64_t Tensor::storage_offset() const {
  const core::TensorImpl& header = with_memory("storage_offset", *this);
  return (header.data - header.storage->data()) / static_cast<int64_t>(element_size());
}

bool Tensor::is_alias_of(const Tensor& other) const {
  return with_memory("is_alias_of", *this).storage.get() == with_memory("is_alias_of", other).storage.get();
}

}  // namespace eagre
