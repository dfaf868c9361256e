// The functions that only libtorch has, each a line or two of Eagre's.
#pragma once

#include <numbers>

#include "eagre_torch/ops.hpp"

namespace torch {

/// @name Methods, as functions
/// @{
inline int64_t numel(const Tensor& self) { return self.numel(); }
inline int64_t size(const Tensor& self, int64_t dim) { return self.size(dim); }
inline int64_t stride(const Tensor& self, int64_t dim) { return self.stride(dim); }
inline bool is_complex(const Tensor& self) { return self.is_complex(); }
inline Tensor detach(const Tensor& self) { return self.detach(); }
inline bool is_floating_point(const Tensor& self) { return self.is_floating_point(); }
inline const Tensor& relu_(const Tensor& self) { return self.relu_(); }
inline const Tensor& sigmoid_(const Tensor& self) { return self.sigmoid_(); }
inline const Tensor& tanh_(const Tensor& self) { return self.tanh_(); }
inline const Tensor& exp_(const Tensor& self) { return self.exp_(); }
inline const Tensor& sqrt_(const Tensor& self) { return self.sqrt_(); }
inline const Tensor& zero_(const Tensor& self) { return self.zero_(); }
inline const Tensor& fill_(const Tensor& self, Scalar value) { return self.fill_(value); }
inline const Tensor& clamp_(const Tensor& self, optional<Scalar> min, optional<Scalar> max = {}) {
  return self.clamp_(min, max);
}
/// @}

/// @name Other names and short compositions
/// @{
inline Tensor concatenate(TensorList tensors, int64_t dim = 0) { return cat(tensors, dim); }
inline Tensor absolute(const Tensor& self) { return abs(self); }
inline Tensor negative(const Tensor& self) { return neg(self); }
Tensor subtract(const Tensor& self, const auto& other) { return sub(self, other); }
Tensor multiply(const Tensor& self, const auto& other) { return mul(self, other); }
Tensor divide(const Tensor& self, const auto& other) { return div(self, other); }
Tensor true_divide(const Tensor& self, const auto& other) { return div(self, other); }
Tensor greater(const Tensor& self, const auto& other) { return gt(self, other); }
Tensor greater_equal(const Tensor& self, const auto& other) { return ge(self, other); }
Tensor less(const Tensor& self, const auto& other) { return lt(self, other); }
Tensor less_equal(const Tensor& self, const auto& other) { return le(self, other); }
Tensor not_equal(const Tensor& self, const auto& other) { return ne(self, other); }
inline Tensor arccos(const Tensor& self) { return acos(self); }
inline Tensor arcsin(const Tensor& self) { return asin(self); }
inline Tensor arctan(const Tensor& self) { return atan(self); }
inline Tensor deg2rad(const Tensor& self) { return self * (std::numbers::pi / 180); }
inline Tensor rad2deg(const Tensor& self) { return self * (180 / std::numbers::pi); }
inline Tensor ravel(const Tensor& self) { return self.flatten(); }
inline Tensor swapdims(const Tensor& self, int64_t dim0, int64_t dim1) { return self.transpose(dim0, dim1); }
inline Tensor fliplr(const Tensor& self) { return self.flip(1); }
inline Tensor flipud(const Tensor& self) { return self.flip(0); }
inline Tensor ger(const Tensor& self, const Tensor& other) { return outer(self, other); }
inline Tensor addmv(const Tensor& self, const Tensor& matrix, const Tensor& vector) {
  return self + mv(matrix, vector);
}
inline Tensor threshold(const Tensor& self, Scalar limit, Scalar value) {
  return self.masked_fill(self <= limit, value);
}
inline Tensor nll_loss2d(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                         eagre::Reduction reduction = Reduction::Mean, int64_t ignore_index = -100) {
  return nll_loss(self, target, weight, reduction, ignore_index);
}
inline Tensor upsample_nearest1d(const Tensor& self, IntArrayRef size) {
  return eagre::interpolate(self, size);
}
inline Tensor upsample_nearest3d(const Tensor& self, IntArrayRef size) {
  return eagre::interpolate(self, size);
}
inline Tensor upsample_bicubic2d(const Tensor& self, IntArrayRef size, bool align_corners) {
  return eagre::interpolate(self, size, {}, "bicubic", align_corners);
}
inline Tensor argwhere(const Tensor& self) { return nonzero(self); }
inline std::vector<Tensor> where(const Tensor& condition) { return nonzero(condition).unbind(1); }
inline Tensor dist(const Tensor& self, const Tensor& other, Scalar p = 2) { return norm(self - other, p); }
inline Tensor cross(const Tensor& self, const Tensor& other, int64_t dim) {
  return linalg_cross(self, other, dim);
}
/// @}

/// A matrix norm over two dims if `ord` is given, and otherwise a vector norm.
Tensor linalg_norm(const Tensor& self, optional<Scalar> ord = {}, IntArrayRef dim = {}, bool keepdim = false);

/// The names that the `linalg_` functions had in earlier releases.
namespace linalg {
inline Tensor cholesky(const Tensor& a) { return linalg_cholesky(a); }
inline Tensor det(const Tensor& a) { return linalg_det(a); }
inline Tensor inv(const Tensor& a) { return linalg_inv(a); }
inline Tensor pinv(const Tensor& a, double rcond = 1e-15, bool hermitian = false) {
  return linalg_pinv(a, rcond, hermitian);
}
inline Tensor solve(const Tensor& a, const Tensor& b, bool left = true) { return linalg_solve(a, b, left); }
inline auto eig(const Tensor& a) { return linalg_eig(a); }
inline auto eigh(const Tensor& a, string_view uplo = "L") { return linalg_eigh(a, uplo); }
inline auto qr(const Tensor& a, string_view mode = "reduced") { return linalg_qr(a, mode); }
inline auto svd(const Tensor& a, bool full_matrices = true, nullopt_t /*driver*/ = nullopt) {
  return linalg_svd(a, full_matrices);
}
inline Tensor norm(const Tensor& a, optional<Scalar> ord = {}, IntArrayRef dim = {}, bool keepdim = false,
                   optional<Dtype> type = {}) {
  return linalg_norm(a.to(type.value_or(a.dtype())), ord, dim, keepdim);
}
}  // namespace linalg

/// `u`, `s` and `v`, where `linalg_svd` gives the adjoint of `v`.
inline std::tuple<Tensor, Tensor, Tensor> svd(const Tensor& self, bool some = true) {
  const auto [u, s, vh] = linalg_svd(self, !some);
  return {u, s, vh.mH()};
}

/// @name With an argument that concerns GPUs only, or a memory format
/// @{
inline Tensor layer_norm(const Tensor& input, IntArrayRef shape, const Tensor& weight, const Tensor& bias,
                         double eps, bool /*cudnn_enabled*/) {
  return eagre::layer_norm(input, shape, weight, bias, eps);
}
inline Tensor group_norm(const Tensor& input, int64_t groups, const Tensor& weight, const Tensor& bias,
                         double eps, bool /*cudnn_enabled*/) {
  return eagre::group_norm(input, groups, weight, bias, eps);
}
inline Tensor empty_like(const Tensor& self, TensorOptions options, MemoryFormat format) {
  return empty_like(self, options).contiguous(format);
}
inline Tensor zeros_like(const Tensor& self, TensorOptions options, MemoryFormat format) {
  return zeros_like(self, options).contiguous(format);
}
inline Tensor zeros_like(const Tensor& self, MemoryFormat format) { return zeros_like(self, {}, format); }
/// @}

/// @name Results written to `out`, which takes their shape
/// @{
namespace detail {
inline const Tensor& write(const Tensor& out, const Tensor& result) {
  return out.resize_(result.sizes()).copy_(result);
}
}  // namespace detail
const Tensor& add_out(const Tensor& out, const auto&... operands) {
  return detail::write(out, add(operands...));
}
const Tensor& sub_out(const Tensor& out, const auto&... operands) {
  return detail::write(out, sub(operands...));
}
const Tensor& mul_out(const Tensor& out, const auto&... operands) {
  return detail::write(out, mul(operands...));
}
const Tensor& div_out(const Tensor& out, const auto&... operands) {
  return detail::write(out, div(operands...));
}
inline const Tensor& mm_out(const Tensor& out, const Tensor& a, const Tensor& b) {
  return detail::write(out, mm(a, b));
}
inline const Tensor& matmul_out(const Tensor& out, const Tensor& a, const Tensor& b) {
  return detail::write(out, matmul(a, b));
}
inline const Tensor& cat_out(const Tensor& out, TensorList tensors, int64_t dim = 0) {
  return detail::write(out, cat(tensors, dim));
}
/// @}

}  // namespace torch

// These are beside their types, where an unqualified call looks for them.
namespace eagre {
void print(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, Scalar number);
std::ostream& operator<<(std::ostream& stream, TensorOptions options);
}  // namespace eagre

namespace torch {
using eagre::print;
}
