// The methods of `Tensor` that reduce, sort or multiply it.
#include "eagre/ops.hpp"

namespace eagre {

Tensor Tensor::sum(std::optional<Dtype> dtype) const { return eagre::sum(*this, dtype); }
Tensor Tensor::sum(IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::sum(*this, dim, keepdim, dtype);
}
Tensor Tensor::nansum(IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::nansum(*this, dim, keepdim, dtype);
}
Tensor Tensor::mean(std::optional<Dtype> dtype) const { return eagre::mean(*this, dtype); }
Tensor Tensor::mean(IntArrayRef dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::mean(*this, dim, keepdim, dtype);
}
Tensor Tensor::prod(std::optional<Dtype> dtype) const { return eagre::prod(*this, dtype); }
Tensor Tensor::prod(int64_t dim, bool keepdim, std::optional<Dtype> dtype) const {
  return eagre::prod(*this, dim, keepdim, dtype);
}
Tensor Tensor::sum_to_size(IntArrayRef size) const { return eagre::sum_to_size(*this, size); }
Tensor Tensor::logsumexp(IntArrayRef dim, bool keepdim) const {
  return eagre::logsumexp(*this, dim, keepdim);
}
Tensor Tensor::max(const Tensor& other) const { return eagre::max(*this, other); }
Tensor Tensor::max() const { return eagre::max(*this); }
std::tuple<Tensor, Tensor> Tensor::max(int64_t dim, bool keepdim) const {
  return eagre::max(*this, dim, keepdim);
}
Tensor Tensor::min(const Tensor& other) const { return eagre::min(*this, other); }
Tensor Tensor::min() const { return eagre::min(*this); }
std::tuple<Tensor, Tensor> Tensor::min(int64_t dim, bool keepdim) const {
  return eagre::min(*this, dim, keepdim);
}
Tensor Tensor::amax(IntArrayRef dim, bool keepdim) const { return eagre::amax(*this, dim, keepdim); }
Tensor Tensor::amin(IntArrayRef dim, bool keepdim) const { return eagre::amin(*this, dim, keepdim); }
Tensor Tensor::argmax(std::optional<int64_t> dim, bool keepdim) const {
  return eagre::argmax(*this, dim, keepdim);
}
Tensor Tensor::argmin(std::optional<int64_t> dim, bool keepdim) const {
  return eagre::argmin(*this, dim, keepdim);
}
Tensor Tensor::all() const { return eagre::all(*this); }
Tensor Tensor::all(IntArrayRef dim, bool keepdim) const { return eagre::all(*this, dim, keepdim); }
Tensor Tensor::any() const { return eagre::any(*this); }
Tensor Tensor::any(IntArrayRef dim, bool keepdim) const { return eagre::any(*this, dim, keepdim); }
Tensor Tensor::count_nonzero(IntArrayRef dim) const { return eagre::count_nonzero(*this, dim); }
Tensor Tensor::norm(Scalar p, IntArrayRef dim, bool keepdim) const {
  return eagre::norm(*this, p, dim, keepdim);
}
Tensor Tensor::cumsum(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::cumsum(*this, dim, dtype);
}
Tensor Tensor::cumprod(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::cumprod(*this, dim, dtype);
}
Tensor Tensor::logcumsumexp(int64_t dim) const { return eagre::logcumsumexp(*this, dim); }
std::tuple<Tensor, Tensor> Tensor::cummax(int64_t dim) const { return eagre::cummax(*this, dim); }
std::tuple<Tensor, Tensor> Tensor::cummin(int64_t dim) const { return eagre::cummin(*this, dim); }
Tensor Tensor::diff(int64_t n, int64_t dim) const { return eagre::diff(*this, n, dim); }
Tensor Tensor::var(IntArrayRef dim, Scalar correction, bool keepdim) const {
  return eagre::var(*this, dim, correction, keepdim);
}
Tensor Tensor::std(IntArrayRef dim, Scalar correction, bool keepdim) const {
  return eagre::std(*this, dim, correction, keepdim);
}

std::tuple<Tensor, Tensor> Tensor::topk(int64_t k, int64_t dim, bool largest, bool sorted) const {
  return eagre::topk(*this, k, dim, largest, sorted);
}
std::tuple<Tensor, Tensor> Tensor::kthvalue(int64_t k, int64_t dim, bool keepdim) const {
  return eagre::kthvalue(*this, k, dim, keepdim);
}
Tensor Tensor::median() const { return eagre::median(*this); }
std::tuple<Tensor, Tensor> Tensor::median(int64_t dim, bool keepdim) const {
  return eagre::median(*this, dim, keepdim);
}
Tensor Tensor::bincount(const Tensor& weights, int64_t minlength) const {
  return eagre::bincount(*this, weights, minlength);
}
Tensor Tensor::bernoulli() const { return eagre::bernoulli(*this); }
Tensor Tensor::bernoulli(double p) const { return eagre::bernoulli(*this, p); }
Tensor Tensor::multinomial(int64_t num_samples, bool replacement) const {
  return eagre::multinomial(*this, num_samples, replacement);
}
std::tuple<Tensor, Tensor> Tensor::sort(int64_t dim, bool descending) const {
  return eagre::sort(*this, dim, descending);
}
Tensor Tensor::argsort(int64_t dim, bool descending) const { return eagre::argsort(*this, dim, descending); }

Tensor Tensor::matmul(const Tensor& other) const { return eagre::matmul(*this, other); }
Tensor Tensor::mm(const Tensor& mat2) const { return eagre::mm(*this, mat2); }
Tensor Tensor::bmm(const Tensor& mat2) const { return eagre::bmm(*this, mat2); }
Tensor Tensor::mv(const Tensor& vec) const { return eagre::mv(*this, vec); }
Tensor Tensor::dot(const Tensor& tensor) const { return eagre::dot(*this, tensor); }
Tensor Tensor::outer(const Tensor& vec2) const { return eagre::outer(*this, vec2); }
Tensor Tensor::addmm(const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) const {
  return eagre::addmm(*this, mat1, mat2, beta, alpha);
}
Tensor Tensor::baddbmm(const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) const {
  return eagre::baddbmm(*this, batch1, batch2, beta, alpha);
}
Tensor Tensor::kron(const Tensor& other) const { return eagre::kron(*this, other); }
Tensor Tensor::trace() const { return eagre::trace(*this); }
Tensor Tensor::inverse() const { return eagre::inverse(*this); }
Tensor Tensor::det() const { return eagre::det(*this); }
Tensor Tensor::cholesky_solve(const Tensor& factor, bool upper) const {
  return eagre::cholesky_solve(*this, factor, upper);
}

}  // namespace eagre
