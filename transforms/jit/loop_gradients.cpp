#include "transforms/jit/loop_gradients.hpp"

#include <algorithm>
#include <set>

#include "core/failure.hpp"
#include "engine/record/recorder.hpp"

namespace eagre::engine {
namespace {

// Nothing precedes the mark 0.
bool precedes(const Origin* origin, uint64_t mark) { return mark != 0 && !is_made_since(origin, mark); }

std::span<Edge> edges_of(Origin& origin) {
  return origin.is_leaf() ? std::span<Edge>() : static_cast<Record&>(origin).edges();
}

}  // namespace

void fail_incomplete_gradient(std::string_view what) {
  fail("grad", "a gradient taken inside a traced function would be incomplete, because ", what,
       " is, or is computed from, another tensor whose gradient is asked for, and a trace cannot see how; "
       "detach() the one from the other, or take the gradient outside");
}

size_t LoopGradients::add_function(uint64_t start, TensorList parameters) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].requires_grad()) parameters_[hold(edge_of(parameters[i]))] = {functions_.size(), i};
  }
  functions_.push_back({start});
  return functions_.size() - 1;
}

void LoopGradients::add_call(size_t function, TensorList arguments) {
  std::vector<Point>& call = functions_[function].calls.emplace_back();
  for (const Tensor& argument : arguments) call.push_back(hold(edge_of(argument)));
}

void LoopGradients::add_open_result(size_t function, const Tensor& value) {
  if (value.requires_grad()) open_results_[hold(edge_of(value))] = function;
}

void LoopGradients::add_pass(ArrayRef<Edge> roots, ArrayRef<Edge> variables, uint64_t horizon) {
  std::map<uint64_t, std::vector<Point>> by_start;
  for (const Edge& edge : variables) {
    const Point variable = hold(edge);
    // Only a function that began later can be given a tensor that the trace has computed.
    if (parameters_.contains(variable) || precedes(variable.first, functions_.back().start))
      by_start[std::max(horizon, start_of(variable))].push_back(variable);
  }
  std::vector<Point> outputs;
  for (const Edge& root : roots) outputs.push_back(hold(root));
  std::vector<Claim> claims;
  for (const auto& [start, group] : by_start) {
    for (const Point& end : ends_of(outputs, start)) {
      for (const Point& variable : group) {
        if (end != variable) claims.push_back({end, variable, precedes(end.first, horizon)});
      }
    }
  }
  claims_.insert(claims_.end(), claims.begin(), claims.end());
  check(std::move(claims));
}

LoopGradients::Point LoopGradients::hold(const Edge& edge) {
  held_.push_back(edge);
  return {edge.origin.get(), edge.output};
}

const LoopGradients::Parameter* LoopGradients::parameter_at(Point point) const {
  const auto found = parameters_.find(point);
  return found == parameters_.end() ? nullptr : &found->second;
}

// A parameter may stand for anything that preceded its function.
uint64_t LoopGradients::start_of(Point variable) const {
  const Parameter* parameter = parameter_at(variable);
  return parameter == nullptr ? 0 : functions_[parameter->function].start;
}

// Where the ways back from `pending` reach a parameter, an open result or what precedes `start`.
std::vector<LoopGradients::Point> LoopGradients::ends_of(std::vector<Point> pending, uint64_t start) const {
  std::vector<Point> ends;
  for (std::set<Point> seen; !pending.empty();) {
    const Point point = pending.back();
    pending.pop_back();
    if (!seen.insert(point).second) continue;
    if (parameters_.contains(point) || open_results_.contains(point) || precedes(point.first, start)) {
      ends.push_back(point);
    } else if (!precedes(point.first, functions_.front().start)) {
      for (const Edge& edge : edges_of(*point.first)) pending.emplace_back(edge.origin.get(), edge.output);
    }
  }
  return ends;
}

// Replaces a claim by those on what came just before: the inputs of a record, or the arguments of each call.
void LoopGradients::step_back(const Claim& claim, std::vector<Claim>& pending) const {
  const Parameter* innermost = parameter_at(claim.variable);
  const Parameter* other = parameter_at(claim.value);
  if (other != nullptr && (innermost == nullptr || other->function > innermost->function)) innermost = other;

  if (innermost != nullptr && (other != nullptr || precedes(claim.value.first, start_of(claim.variable)))) {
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
    if (result != open_results_.end() && (parameters_.contains(claim.variable) ||
                                          precedes(claim.variable.first, functions_[result->second].start)))
      fail_incomplete_gradient("the result of a recursive call");
    for (const Edge& edge : edges_of(*claim.value.first))
      pending.push_back({{edge.origin.get(), edge.output}, claim.variable, false});
  }
}

void LoopGradients::check(std::vector<Claim> pending) const {
  for (std::set<Claim> seen; !pending.empty();) {
    const Claim claim = pending.back();
    pending.pop_back();
    const auto& [value, variable, is_constant] = claim;
    if (value.first == nullptr || variable.first == nullptr || !seen.insert(claim).second) continue;
    if (value == variable)
      fail_incomplete_gradient("the state of a loop, or a tensor that its body captures,");
    if (parameters_.contains(variable) || value.first->sequence() >= variable.first->sequence())
      step_back(claim, pending);
  }
}

}  // namespace eagre::engine
