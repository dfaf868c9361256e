// The body of a loop or of a recursive function is traced once for all its steps, so a backward pass within
// it ends at its parameters, where an eager one would go on through the earlier steps. The two agree only if
// going on would not lead to a tensor whose gradient is wanted, and the arguments of the body's calls show
// that.
#pragma once

#include <map>

#include "engine/record/origin.hpp"

namespace eagre::engine {

/// Refuses a backward pass within a trace because `what` hides a part of its way.
[[noreturn]] void fail_incomplete_gradient(std::string_view what);

/// Checks the passes within one loop or recursion, and within all that it holds. It keeps their records
/// alive.
class LoopGradients {
 public:
  /// A body whose trace began at the `ir::record_mark` `start`. Returns its number.
  size_t add_function(uint64_t start, TensorList parameters);
  void add_call(size_t function, TensorList arguments);
  /// `value` comes from a call of `function` within its own trace, so all that it reads is not yet known.
  void add_open_result(size_t function, const Tensor& value);
  /// A pass from `roots` to `variables`, as `BackwardRequest` describes it.
  void add_pass(ArrayRef<Edge> roots, ArrayRef<Edge> variables, uint64_t horizon);

  /// Fails if the calls so far show that a pass is wrong.
  void check() const { check(claims_); }

 private:
  // An edge that owns nothing. Its origin is null for a tensor without a history.
  using Point = std::pair<Origin*, uint32_t>;

  // `value` is not `variable` and, unless the pass takes it for a constant, is not computed from it.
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

  Point hold(const Edge& edge);
  const Parameter* parameter_at(Point point) const;
  uint64_t start_of(Point variable) const;
  std::vector<Point> ends_of(std::vector<Point> pending, uint64_t start) const;
  void step_back(const Claim& claim, std::vector<Claim>& pending) const;
  void check(std::vector<Claim> pending) const;

  std::vector<Edge> held_;
  std::map<Point, Parameter> parameters_;
  std::map<Point, size_t> open_results_;
  std::vector<Function> functions_;
  std::vector<Claim> claims_;
};

}  // namespace eagre::engine
