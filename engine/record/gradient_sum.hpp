// Adding up the terms of one gradient outside a plan.
#pragma once

#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::engine {

/// Either may be absent, and they may be of a dtype that is only for storage.
Tensor add_gradients(Tensor a, Tensor b);

/// `gradient` if nothing else sees it or its memory, and otherwise a copy. Within a pass, gradients share
/// memory with each other and with the constants of plans, so this is how one goes to or comes from user
/// code.
Tensor as_private(Tensor gradient);

/// The gradient of a matrix that many products used. Each term is a `contract_rows` of a few rows, which
/// costs a pass over the whole matrix; stacking their rows makes one efficient product of many.
class RowStack {
 public:
  void add(Tensor left, Tensor right);
  /// The sum of all terms, or an undefined tensor if there were none.
  Tensor finish() &&;

  /// The arithmetic that each of those would do now.
  int64_t flops_of_adding(const Tensor& left, const Tensor& right) const;
  int64_t flops_of_finishing() const;

 private:
  struct Factor {
    Tensor rows;
    int64_t version;
  };

  Tensor stacked(const std::vector<Factor>& factors) const;
  void flush();

  std::vector<Factor> left_, right_;
  int64_t rows_ = 0;
  Tensor sum_;
};

}  // namespace eagre::engine
