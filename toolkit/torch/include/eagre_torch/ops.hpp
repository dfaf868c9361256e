// The functions of Eagre's that libtorch has by the same names.
#pragma once

#include "eagre/ops.hpp"
#include "eagre_torch/check.hpp"

namespace torch {

using eagre::abs, eagre::acos, eagre::acosh, eagre::adaptive_avg_pool1d, eagre::adaptive_avg_pool2d,
    eagre::adaptive_avg_pool3d, eagre::adaptive_max_pool1d, eagre::adaptive_max_pool2d,
    eagre::adaptive_max_pool3d, eagre::add, eagre::addcdiv, eagre::addcmul, eagre::addmm, eagre::adjoint,
    eagre::affine_grid_generator, eagre::all, eagre::allclose, eagre::alpha_dropout, eagre::amax, eagre::amin,
    eagre::angle, eagre::any, eagre::arange, eagre::argmax, eagre::argmin, eagre::argsort, eagre::as_strided,
    eagre::asin, eagre::asinh, eagre::atan, eagre::atan2, eagre::atanh, eagre::avg_pool1d, eagre::avg_pool2d,
    eagre::avg_pool3d, eagre::baddbmm, eagre::bartlett_window, eagre::batch_norm, eagre::bernoulli,
    eagre::bilinear, eagre::binary_cross_entropy, eagre::binary_cross_entropy_with_logits, eagre::bincount,
    eagre::bitwise_and, eagre::bitwise_left_shift, eagre::bitwise_not, eagre::bitwise_or,
    eagre::bitwise_right_shift, eagre::bitwise_xor, eagre::blackman_window, eagre::bmm,
    eagre::broadcast_tensors, eagre::broadcast_to, eagre::bucketize, eagre::cat, eagre::cdist, eagre::ceil,
    eagre::celu, eagre::cholesky_solve, eagre::chunk, eagre::clamp, eagre::clamp_max, eagre::clamp_min,
    eagre::clip, eagre::clone, eagre::col2im, eagre::complex, eagre::concat, eagre::conj,
    eagre::conj_physical, eagre::constant_pad_nd, eagre::conv1d, eagre::conv2d, eagre::conv3d,
    eagre::conv_transpose1d, eagre::conv_transpose2d, eagre::conv_transpose3d, eagre::corrcoef, eagre::cos,
    eagre::cosh, eagre::cosine_embedding_loss, eagre::cosine_similarity, eagre::count_nonzero, eagre::cov,
    eagre::cross_entropy_loss, eagre::ctc_loss, eagre::cummax, eagre::cummin, eagre::cumprod, eagre::cumsum,
    eagre::cumulative_trapezoid, eagre::det, eagre::diag, eagre::diag_embed, eagre::diagonal, eagre::diff,
    eagre::digamma, eagre::div, eagre::dot, eagre::dropout, eagre::einsum, eagre::elu, eagre::embedding,
    eagre::empty, eagre::empty_like, eagre::empty_strided, eagre::eq, eagre::equal, eagre::erf, eagre::erfc,
    eagre::erfinv, eagre::exp, eagre::exp2, eagre::expm1, eagre::eye, eagre::feature_alpha_dropout,
    eagre::feature_dropout, eagre::flatten, eagre::flip, eagre::floor, eagre::floor_divide, eagre::fmod,
    eagre::frac, eagre::from_blob, eagre::full, eagre::full_like, eagre::gather, eagre::ge, eagre::gelu,
    eagre::glu, eagre::grid_sampler, eagre::group_norm, eagre::gt, eagre::hamming_window, eagre::hann_window,
    eagre::hardsigmoid, eagre::hardswish, eagre::hardtanh, eagre::hinge_embedding_loss, eagre::histc,
    eagre::hstack, eagre::huber_loss, eagre::hypot, eagre::i0, eagre::im2col, eagre::imag, eagre::index_add,
    eagre::index_copy, eagre::index_fill, eagre::index_select, eagre::instance_norm, eagre::inverse,
    eagre::isclose, eagre::isfinite, eagre::isin, eagre::isinf, eagre::isnan, eagre::istft,
    eagre::kaiser_window, eagre::kl_div, eagre::kron, eagre::kthvalue, eagre::l1_loss, eagre::layer_norm,
    eagre::le, eagre::leaky_relu, eagre::lerp, eagre::lgamma, eagre::linalg_cholesky, eagre::linalg_cross,
    eagre::linalg_det, eagre::linalg_eig, eagre::linalg_eigh, eagre::linalg_eigvals, eagre::linalg_eigvalsh,
    eagre::linalg_inv, eagre::linalg_lstsq, eagre::linalg_lu, eagre::linalg_lu_factor, eagre::linalg_lu_solve,
    eagre::linalg_matrix_exp, eagre::linalg_matrix_norm, eagre::linalg_matrix_power,
    eagre::linalg_matrix_rank, eagre::linalg_pinv, eagre::linalg_qr, eagre::linalg_slogdet,
    eagre::linalg_solve, eagre::linalg_solve_triangular, eagre::linalg_svd, eagre::linalg_svdvals,
    eagre::linalg_vector_norm, eagre::linear, eagre::linspace, eagre::log, eagre::log10, eagre::log1p,
    eagre::log2, eagre::log_sigmoid, eagre::log_softmax, eagre::logaddexp, eagre::logcumsumexp, eagre::logdet,
    eagre::logical_and, eagre::logical_not, eagre::logical_or, eagre::logical_xor, eagre::logit,
    eagre::logspace, eagre::logsumexp, eagre::lt, eagre::margin_ranking_loss, eagre::masked_fill,
    eagre::masked_scatter, eagre::masked_select, eagre::matmul, eagre::matrix_exp, eagre::matrix_power,
    eagre::max, eagre::max_pool1d, eagre::max_pool1d_with_indices, eagre::max_pool2d,
    eagre::max_pool2d_with_indices, eagre::max_pool3d, eagre::max_pool3d_with_indices, eagre::maximum,
    eagre::mean, eagre::median, eagre::meshgrid, eagre::min, eagre::minimum, eagre::mish, eagre::mm,
    eagre::mode, eagre::movedim, eagre::mse_loss, eagre::mul, eagre::multi_margin_loss,
    eagre::multilabel_margin_loss, eagre::multinomial, eagre::mv, eagre::nan_to_num, eagre::nanquantile,
    eagre::nansum, eagre::narrow, eagre::ne, eagre::neg, eagre::nll_loss, eagre::nll_loss_nd, eagre::nonzero,
    eagre::norm, eagre::normal, eagre::one_hot, eagre::ones, eagre::ones_like, eagre::outer, eagre::pad,
    eagre::pairwise_distance, eagre::permute, eagre::pinverse, eagre::pixel_shuffle, eagre::pixel_unshuffle,
    eagre::poisson, eagre::poisson_nll_loss, eagre::polar, eagre::polygamma, eagre::pow, eagre::prelu,
    eagre::prod, eagre::quantile, eagre::rand, eagre::rand_like, eagre::randint, eagre::randint_like,
    eagre::randn, eagre::randn_like, eagre::randperm, eagre::real, eagre::reciprocal, eagre::reflection_pad1d,
    eagre::reflection_pad2d, eagre::reflection_pad3d, eagre::relu, eagre::relu6, eagre::remainder,
    eagre::repeat_interleave, eagre::replication_pad1d, eagre::replication_pad2d, eagre::replication_pad3d,
    eagre::reshape, eagre::rms_norm, eagre::roll, eagre::rot90, eagre::round, eagre::rsqrt, eagre::rsub,
    eagre::scalar_tensor, eagre::scaled_dot_product_attention, eagre::scatter, eagre::scatter_add,
    eagre::scatter_reduce, eagre::searchsorted, eagre::select, eagre::selu, eagre::sgn, eagre::sigmoid,
    eagre::sign, eagre::silu, eagre::sin, eagre::sinc, eagre::sinh, eagre::slice, eagre::slogdet,
    eagre::smooth_l1_loss, eagre::soft_margin_loss, eagre::softmax, eagre::softplus, eagre::sort,
    eagre::special_i1, eagre::special_ndtr, eagre::split, eagre::split_with_sizes, eagre::sqrt, eagre::square,
    eagre::squeeze, eagre::stack, eagre::std, eagre::std_mean, eagre::stft, eagre::sub, eagre::sum,
    eagre::swapaxes, eagre::t, eagre::take, eagre::take_along_dim, eagre::tan, eagre::tanh, eagre::tensor,
    eagre::tensor_split, eagre::tensordot, eagre::tile, eagre::topk, eagre::trace, eagre::transpose,
    eagre::trapezoid, eagre::tril, eagre::tril_indices, eagre::triplet_margin_loss, eagre::triu,
    eagre::triu_indices, eagre::trunc, eagre::unbind, eagre::unflatten, eagre::unique_consecutive,
    eagre::unique_dim, eagre::unsqueeze, eagre::upsample_bilinear2d, eagre::upsample_nearest2d, eagre::var,
    eagre::var_mean, eagre::vdot, eagre::view_as_complex, eagre::view_as_real, eagre::vstack, eagre::where,
    eagre::xlogy, eagre::zeros, eagre::zeros_like;

namespace fft = eagre::fft;          // NOLINT(misc-unused-alias-decls)
namespace special = eagre::special;  // NOLINT(misc-unused-alias-decls)

/// Containers of double and of int give float32 and int64, as lists in braces do.
template <class Container, eagre::Element Number = typename Container::value_type>
requires(std::same_as<Number, double> || std::same_as<Number, int>) Tensor
    tensor(const Container& values, TensorOptions options = {}) {
  const Dtype type = options.dtype_or(std::same_as<Number, int> ? kInt64 : kFloat32);
  return eagre::tensor(values, options.dtype(type));
}

}  // namespace torch
