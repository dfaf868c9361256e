#include "transforms/jit/assumptions.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "engine/backward/schedule.hpp"
#include "engine/record/recorder.hpp"

namespace eagre::engine {
namespace {

[[noreturn]] void fail_dependent(std::string_view what) {
  fail("grad", "a gradient taken inside a traced function would be incomplete, because ", what,
       " is, or is computed from, another tensor whose gradient is asked for, and a trace cannot see how; "
       "detach() the one from the other, or take the gradient outside");
}

bool precedes(const Origin& origin, uint64_t mark) {
  return origin.sequence() <= mark && is_from_this_thread(origin);
}

std::span<Edge> edges_of(Origin& origin) {
  return origin.is_leaf() ? std::span<Edge>() : static_cast<Record&>(origin).edges();
}

bool holds(const Independence& assumed, ArrayRef<Edge> inputs) {
  const Edge& value = inputs[assumed.value];
  if (!value.origin) return true;
  if (assumed.is_constant || value.origin->is_leaf()) {
    return std::ranges::none_of(assumed.variables, [&](size_t i) {
      return inputs[i].origin.get() == value.origin.get() && inputs[i].output == value.output;
    });
  }
  std::vector<Edge> variables;
  for (const size_t i : assumed.variables) {
    if (inputs[i].origin) variables.push_back(inputs[i]);
  }
  return variables.empty() || Schedule(value, variables).links[0].target == kNone;
}

}  // namespace

void require_independence(ArrayRef<Independence> assumed, ArrayRef<Edge> inputs) {
  for (const Independence& independence : assumed) {
    if (!holds(independence, inputs)) fail_dependent("an argument or a captured tensor");
  }
}

void Assumptions::add_input(size_t index, const Edge& history) {
  if (!history.origin) return;
  held_.push_back(history);
  inputs_.try_emplace({history.origin.get(), history.output}, index);
}

bool Assumptions::is_input(const Tensor& tensor) const {
  const Edge edge = edge_of(tensor);
  return inputs_.contains({edge.origin.get(), edge.output});
}

size_t Assumptions::add_function(uint64_t start, TensorList parameters) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].requires_grad()) parameters_[hold(parameters[i])] = {functions_.size(), i};
  }
  functions_.push_back({start});
  return functions_.size() - 1;
}

void Assumptions::add_call(size_t function, TensorList arguments) {
  std::vector<Point>& call = functions_[function].calls.emplace_back();
  for (const Tensor& argument : arguments) call.push_back(hold(argument));
}

void Assumptions::add_open_result(size_t function, const Tensor& value) {
  if (value.requires_grad()) open_results_[hold(value)] = function;
}

std::vector<Independence> Assumptions::add_pass(TensorList outputs, TensorList variables, uint64_t horizon) {
  std::map<uint64_t, std::vector<Point>> by_start;
  for (const Tensor& tensor : variables) {
    if (!tensor.requires_grad()) continue;
    const Point variable = hold(tensor);
    // Only a function that began later can be given a tensor that the trace has computed.
    if (is_given(variable) || (!functions_.empty() && precedes(*variable.first, functions_.back().start)))
      by_start[std::max(horizon, start_of(variable))].push_back(variable);
  }
  std::vector<Point> roots;
  for (const Tensor& output : outputs) {
    if (output.requires_grad()) roots.push_back(hold(output));
  }
  std::vector<Claim> claims;
  for (const auto& [start, group] : by_start) {
    for (const Point& end : ends_of(roots, start)) {
      for (const Point& variable : group) {
        if (end != variable) claims.push_back({end, variable, precedes(*end.first, horizon)});
      }
    }
  }
  claims_.insert(claims_.end(), claims.begin(), claims.end());
  return resolve(std::move(claims));
}

void Assumptions::inherit(ArrayRef<Independence> assumed, TensorList inputs) {
  std::vector<Point> points;
  for (const Tensor& input : inputs) points.push_back(hold(input));
  for (const auto& [value, is_constant, variables] : assumed) {
    for (const size_t variable : variables) claims_.push_back({points[value], points[variable], is_constant});
  }
}

Assumptions::Point Assumptions::hold(const Tensor& tensor) {
  const Edge& edge = held_.emplace_back(edge_of(tensor));
  return {edge.origin.get(), edge.output};
}

const Assumptions::Parameter* Assumptions::parameter_at(Point point) const {
  const auto found = parameters_.find(point);
  return found == parameters_.end() ? nullptr : &found->second;
}

// A parameter may stand for anything that preceded its function.
uint64_t Assumptions::start_of(Point variable) const {
  const Parameter* parameter = parameter_at(variable);
  return parameter == nullptr ? 0 : functions_[parameter->function].start;
}

// Where the ways back from `pending` reach an input, a parameter, an open result or what precedes `start`.
std::vector<Assumptions::Point> Assumptions::ends_of(std::vector<Point> pending, uint64_t start) const {
  std::vector<Point> ends;
  for (std::set<Point> seen; !pending.empty();) {
    const Point point = pending.back();
    pending.pop_back();
    if (!seen.insert(point).second) continue;
    if (is_given(point) || open_results_.contains(point) || precedes(*point.first, start)) {
      ends.push_back(point);
    } else {
      for (const Edge& edge : edges_of(*point.first)) pending.emplace_back(edge.origin.get(), edge.output);
    }
  }
  return ends;
}

// Replaces a claim by those on what came just before: the inputs of a record, or the arguments of each call.
void Assumptions::step_back(const Claim& claim, std::vector<Claim>& pending) const {
  const Parameter* innermost = parameter_at(claim.variable);
  const Parameter* other = parameter_at(claim.value);
  if (other != nullptr && (innermost == nullptr || other->function > innermost->function)) innermost = other;

  if (is_given(claim.value) || precedes(*claim.value.first, start_of(claim.variable))) {
    if (innermost == nullptr) return;
    for (const std::vector<Point>& call : functions_[innermost->function].calls) {
      const auto passed = [&](Point point) {
        const Parameter* parameter = parameter_at(point);
        return parameter != nullptr && parameter->function == innermost->function ? call[parameter->position]
                                                                                  : point;
      };
      pending.push_back({passed(claim.value), passed(claim.variable), claim.is_constant});
    }
  } else if (!claim.is_constant) {
    const auto result = open_results_.find(claim.value);
    if (result != open_results_.end() &&
        (is_given(claim.variable) || precedes(*claim.variable.first, functions_[result->second].start)))
      fail_dependent("the result of a recursive call");
    for (const Edge& edge : edges_of(*claim.value.first))
      pending.push_back({{edge.origin.get(), edge.output}, claim.variable, false});
  }
}

std::vector<Independence> Assumptions::resolve(std::vector<Claim> pending) const {
  std::map<std::pair<size_t, bool>, std::vector<size_t>> needed;
  for (std::set<Claim> seen; !pending.empty();) {
    const Claim claim = pending.back();
    pending.pop_back();
    const auto& [value, variable, is_constant] = claim;
    if (value.first == nullptr || variable.first == nullptr || !seen.insert(claim).second) continue;
    if (value == variable) fail_dependent("the state of a loop, an argument or a captured tensor");
    if (inputs_.contains(value) && inputs_.contains(variable)) {
      needed[{inputs_.at(value), is_constant}].push_back(inputs_.at(variable));
    } else if (is_given(variable) || value.first->sequence() >= variable.first->sequence()) {
      step_back(claim, pending);
    }
  }
  std::vector<Independence> assumed;
  assumed.reserve(needed.size());
  for (auto& [key, variables] : needed) assumed.push_back({key.first, key.second, std::move(variables)});
  return assumed;
}

}  // namespace eagre::engine
