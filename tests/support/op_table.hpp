// One declaration per op: its operands, the op, and a reference in plain loops.
//
//   {"mul", {real(), real({kM})}, [](In x, In y) { return x * y; }, [](double x, double y) { return x * y; }}
//
// The declarations are in `op_table/cases/`, a file for each family. `op_table/operand.hpp` has the kinds of
// operand, whose sizes `kN`, `kM` and `kK` vary from empty to threaded. A reference takes either numbers,
// which broadcast, or whole arrays. `tests/ops/table/` checks values and gradients: `test-ops "[table]" -c
// mul` runs one declaration. Any other test can iterate over the table too:
//
//   for (const op_table::OpCase& op : op_table::cases()) {
//     INFO(op.name);
//     const eagre::Tensor result = op.run(op.inputs());
//   }
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "eagre/tensor.hpp"
#include "support/op_table/operand.hpp"
#include "support/op_table/plain/array.hpp"

namespace op_table {

/// A lambda without captures, called with its arguments in a vector.
template <class T>
class ListFunction {
 public:
  template <class Lambda>
  ListFunction(Lambda lambda) : call_(adapt(+lambda)) {}

  T operator()(const std::vector<T>& arguments) const { return call_(arguments); }

 private:
  using Call = std::function<T(const std::vector<T>&)>;

  template <class... Parameters>
  static Call adapt(T (*function)(Parameters...)) {
    return [function](const std::vector<T>& arguments) {
      return plain::call_with<sizeof...(Parameters)>(function, arguments.data());
    };
  }

  // A function of numbers applies to each element.
  template <class... Numbers>
  static Call adapt(double (*function)(Numbers...)) {
    return [function](const std::vector<T>& arguments) {
      return plain::broadcast(arguments, [function](const double* numbers) {
        return plain::call_with<sizeof...(Numbers)>(function, numbers);
      });
    };
  }

  Call call_;
};

/// How an op departs from the usual.
enum class Quirk : uint8_t {
  None,
  RejectsEmpty,  ///< It raises an error when `kN` is zero.
  NoGradient,    ///< Its floating-point result has no history.
};

struct OpCase {
  /// The op's name, followed by a few words if it has several cases.
  std::string name;
  std::vector<Operand> operands;
  /// The op. It leaves its arguments unchanged.
  ListFunction<eagre::Tensor> run;
  /// The same in plain loops over doubles, which share no code with the library.
  ListFunction<plain::Array> reference;
  Quirk quirk = Quirk::None;

  /// The same seeded values on every call, as arrays or as tensors that do not require grad.
  std::vector<plain::Array> arrays(const Extents& extents) const;
  std::vector<eagre::Tensor> inputs(const Extents& extents = kSmall, eagre::Dtype dtype = eagre::kFloat64,
                                    Layout layout = Layout::RowMajor) const;

  /// Whether the result has gradients with respect to the floating-point inputs.
  bool differentiable() const;

  /// Whether the slowest checks take this op: every op, or under sanitizers one in `share`, by its name.
  bool is_sampled(unsigned share) const;
};

const std::vector<OpCase>& cases();

}  // namespace op_table
