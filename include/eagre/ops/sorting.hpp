// Sorting, order statistics, searching and counting. NaN sorts after every number.
#pragma once

#include <concepts>

#include "eagre/tensor.hpp"

namespace eagre {

/// Sorted values and where they came from, or the indices alone. Sorts are always stable.
std::tuple<Tensor, Tensor> sort(const Tensor& self, int64_t dim = -1, bool descending = false);
Tensor argsort(const Tensor& self, int64_t dim = -1, bool descending = false);

/// libtorch's spelling of a stable sort.
auto sort(const Tensor& self, std::same_as<bool> auto /*stable*/, int64_t dim = -1, bool descending = false) {
  return sort(self, dim, descending);
}
Tensor argsort(const Tensor& self, std::same_as<bool> auto /*stable*/, int64_t dim = -1,
               bool descending = false) {
  return argsort(self, dim, descending);
}

/// The `k` largest or smallest values and their indices.
std::tuple<Tensor, Tensor> topk(const Tensor& self, int64_t k, int64_t dim = -1, bool largest = true,
                                bool sorted = true);
/// The `k`th smallest value, counting from one, and its index.
std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, int64_t k, int64_t dim = -1, bool keepdim = false);
/// The middle value, or the lower of the middle two: of all elements, or along `dim` with its index.
Tensor median(const Tensor& self);
std::tuple<Tensor, Tensor> median(const Tensor& self, int64_t dim, bool keepdim = false);

/// Where each element of `self` belongs in the last dim of `sorted_sequence`: before its equals, or after.
Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32 = false,
                    bool right = false);

/// `searchsorted` in 1-d `boundaries`: the bucket of each element.
Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32 = false, bool right = false);
/// Whether each of `elements` is among `test_elements`, or with `invert` is not. Repeats do no harm, whatever
/// `assume_unique` promises.
Tensor isin(const Tensor& elements, const Tensor& test_elements, bool assume_unique = false,
            bool invert = false);
Tensor isin(const Tensor& elements, Scalar test_element, bool assume_unique = false, bool invert = false);

/// The distinct values, ascending.
Tensor unique(const Tensor& self);
/// The distinct values, each element's index among them, and how often each occurs.
std::tuple<Tensor, Tensor, Tensor> unique_all(const Tensor& self);
/// The same for the slices along `dim`. As in libtorch, they are sorted and all three results are given,
/// whatever the flags say.
std::tuple<Tensor, Tensor, Tensor> unique_dim(const Tensor& self, int64_t dim, bool sorted = true,
                                              bool return_inverse = false, bool return_counts = false);
/// The same for runs of equal neighbours, without sorting. As in libtorch, a result that is not asked for is
/// empty if there is no `dim`, or if it is 0 for a 1-d tensor.
std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& self, bool return_inverse = false,
                                                      bool return_counts = false,
                                                      std::optional<int64_t> dim = {});

/// How often each non-negative integer occurs, or the sum of its `weights`.
Tensor bincount(const Tensor& self, const Tensor& weights = {}, int64_t minlength = 0);

}  // namespace eagre
