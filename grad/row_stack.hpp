// The gradient of a matrix that many products used is a sum of `contract_rows`. A term of a few rows costs a
// pass over the whole matrix, so such terms are stacked into one efficient product.
#pragma once

#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::autodiff {

/// It works in ordinary ops, so a backward pass runs it and a graph pass traces it.
class RowStack {
 public:
  /// Whether a term with this factor would wait for others.
  static bool is_worth_stacking(const Tensor& factor);

  void add(Tensor left, Tensor right);
  /// The sum of all terms, or an undefined tensor if there were none.
  Tensor finish() &&;

  /// The arithmetic that each of those would do now.
  int64_t flops_of_adding(const Tensor& left, const Tensor& right) const;
  int64_t flops_of_finishing() const;

 private:
  struct Factors {
    void push(Tensor factor);
    Tensor take_stacked();

    std::vector<Tensor> tensors;
    uint64_t versions = 0;  // Their sum.
  };

  bool is_completed_by(const Tensor& factor) const;
  void flush();

  Factors left_, right_;
  int64_t rows_ = 0;
  Tensor sum_;
};

}  // namespace eagre::autodiff
