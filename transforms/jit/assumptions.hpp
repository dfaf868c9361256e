// What the backward passes within a trace take for granted.
//
// Such a pass ends at the inputs of the trace and at the parameters of a loop, where an eager one would go
// on. The two agree only if going on would not lead to a tensor whose gradient is wanted. For a parameter,
// the trace shows whether it would. For an input, each call has to be checked.
#pragma once

#include <map>
#include <set>

#include "engine/record/origin.hpp"

namespace eagre::engine {

/// Input `value` of a trace is none of the inputs `variables`, and is not computed from one.
struct Independence {
  size_t value;
  /// The pass takes it for a constant anyway, as a transform does, so it may be computed from them.
  bool is_constant;
  std::vector<size_t> variables;
};

/// Fails unless everything that is `assumed` holds for inputs with these histories.
void require_independence(ArrayRef<Independence> assumed, ArrayRef<Edge> inputs);

/// Works out the `Independence` that one trace needs. It keeps the records of its passes alive.
class Assumptions {
 public:
  /// `history` is that of input `index` within the trace.
  void add_input(size_t index, const Edge& history);
  bool is_input(const Tensor& tensor) const;

  /// A loop or a recursive function, whose trace began at the `ir::record_mark` `start`. Returns its number.
  size_t add_function(uint64_t start, TensorList parameters);
  void add_call(size_t function, TensorList arguments);
  /// `value` comes from a call of `function` within its own trace, so all that it reads is not yet known.
  void add_open_result(size_t function, const Tensor& value);

  /// A pass from `outputs` to `variables`, as `BackwardRequest` describes it. Returns what it needs of the
  /// inputs, and fails if it is wrong whatever they are, as far as the calls so far show.
  std::vector<Independence> add_pass(TensorList outputs, TensorList variables, uint64_t horizon);
  /// Takes on what an inner trace needs of its `inputs`.
  void inherit(ArrayRef<Independence> assumed, TensorList inputs);

  /// As `add_pass`, for all passes and all calls.
  std::vector<Independence> of_inputs() const { return resolve(claims_); }

 private:
  // An edge that owns nothing. Its origin is null for a tensor without a history.
  using Point = std::pair<Origin*, uint32_t>;

  // `value` is not `variable` and, unless it `is_constant`, is not computed from it.
  struct Claim {
    bool operator<(const Claim& other) const {
      return std::tie(value, is_constant, variable) <
             std::tie(other.value, other.is_constant, other.variable);
    }

    Point value, variable;
    bool is_constant;
  };

  struct Function {
    uint64_t start;
    std::vector<std::vector<Point>> calls;
  };

  struct Parameter {
    size_t function, position;
  };

  Point hold(const Tensor& tensor);
  const Parameter* parameter_at(Point point) const;
  bool is_given(Point point) const { return inputs_.contains(point) || parameters_.contains(point); }
  uint64_t start_of(Point variable) const;
  std::vector<Point> ends_of(std::vector<Point> pending, uint64_t start) const;
  void step_back(const Claim& claim, std::vector<Claim>& pending) const;
  std::vector<Independence> resolve(std::vector<Claim> pending) const;

  std::vector<Edge> held_;
  std::map<Point, size_t> inputs_;
  std::map<Point, Parameter> parameters_;
  std::map<Point, size_t> open_results_;
  std::vector<Function> functions_;
  std::vector<Claim> claims_;
};

}  // namespace eagre::engine
