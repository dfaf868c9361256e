// What all elementwise ops share: promotion, broadcasting, layout, and the way to their vector loops.
#pragma once

#include <array>
#include <initializer_list>

#include "eagre/ops/operators.hpp"
#include "ops/apply.hpp"
#include "ops/in_place.hpp"

namespace eagre::ops {

/// An argument of an elementwise op: a tensor, a temporary that the op uses up, or a number.
struct Operand {
  Operand(const Tensor& lasting) : tensor(&lasting) {}
  Operand(Tensor&& temporary) : tensor(&temporary), is_spare(true) {}
  Operand(TensorOperand given) : tensor(given.tensor), is_spare(given.is_temporary) {}
  template <std::convertible_to<Scalar> Number>
  Operand(Number value) : number(value) {}

  const Tensor* tensor = nullptr;
  Scalar number;
  bool is_spare = false;
};

/// The dtype that PyTorch computes in: 0-d tensors, then numbers, count only if they are of a higher
/// category.
Dtype common_dtype(ArrayRef<Operand> operands);

/// The shape rule and the kernel of every elementwise op. A subclass supplies loops and a derivative.
class ElementwisePrimitive : public Primitive {
 public:
  void infer(const Call& call, Outputs outputs) const final;
  void compute(const Call& call, Outputs outputs) const final;
  /// Sums each `derivative` over the dimensions along which its input was broadcast.
  void gradient(const Backward& backward) const final;

  /// The dtype of the result, given that of the last input.
  virtual Dtype result_dtype(Dtype input, IntArrayRef attributes) const = 0;
  /// The gradient of one input, in the shape of the result. Undefined if there is none.
  virtual Tensor derivative(size_t input, const Backward& backward) const = 0;

 protected:
  constexpr ElementwisePrimitive(std::string_view name, Rule rule)
      : Primitive(name,
                  {.rule = rule, .elementwise = true, .broadcasts = true, .layout = Layout::LikeInputs}) {}
  ~ElementwisePrimitive() = default;
};

/// An elementwise op given as a table of loops by dtype. `ops/elementwise/define.hpp` fills these in.
class ElementwiseTable final : public ElementwisePrimitive {
 public:
  struct Loop {
    ir::ElementKernel kernel = nullptr;
    Dtype result = kBool;
  };
  using Loops = std::array<Loop, 10>;
  using Derivative = Tensor (*)(size_t input, const Backward& backward);

  constexpr ElementwiseTable(std::string_view name, const Loops& loops, Derivative rule)
      : ElementwisePrimitive(name, rule == nullptr ? Rule::None : Rule::Traced),
        loops_(loops),
        derivative_(rule) {}

  ir::ElementKernel element_kernel(Dtype input, IntArrayRef attributes) const override;
  Dtype result_dtype(Dtype input, IntArrayRef attributes) const override;
  Tensor derivative(size_t input, const Backward& backward) const override;

 private:
  Loops loops_;
  Derivative derivative_;
};

/// Converts the operands to their common dtype and applies `primitive`. Integers become float32 for an op
/// that has no integer loops. A `condition` goes first, unconverted.
Tensor map(const Primitive& primitive, std::initializer_list<Operand> operands, const Tensor& condition = {});

/// `map` into the memory of the first operand, as an in-place op.
const Tensor& map_in_place(std::string_view op, const Primitive& primitive,
                           std::initializer_list<Operand> operands);

}  // namespace eagre::ops
