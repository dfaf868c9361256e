#include "eagre/optim/lbfgs.hpp"

#include <algorithm>
#include <cmath>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "toolkit/optim/as_reals.hpp"
#include "toolkit/optim/line_search.hpp"

namespace eagre::optim {
namespace {

// A move with less curvature than this says nothing reliable about the Hessian.
constexpr double kLeastCurvature = 1e-10;
constexpr int64_t kMostSearchEvaluations = 25;

double inner(const Tensor& a, const Tensor& b) {
  const auto product = a.dot(b).item<double>();
  return std::isfinite(product) ? product : a.to(kFloat64).dot(b.to(kFloat64)).item<double>();
}

double largest_magnitude(const Tensor& values) { return values.abs().max().item<double>(); }

// The loss as a function of all parameters laid end to end.
class Objective {
 public:
  Objective(const std::vector<Tensor>& parameters, const Optimizer::Closure& closure)
      : parameters_(parameters), closure_(closure) {}

  Tensor position() const {
    return joined([](const Tensor& parameter) { return parameter; });
  }

  void move_to(const Tensor& position) const {
    int64_t offset = 0;
    for (const Tensor& parameter : parameters_) {
      const Tensor target = as_reals(parameter);
      target.copy_(position.narrow(0, offset, target.numel()).view(target.sizes()));
      offset += target.numel();
    }
  }

  Tensor loss() {
    const AutoGradMode recording(true);
    ++evaluations_;
    return closure_();
  }

  Tensor gradient() const {
    return joined([](const Tensor& parameter) {
      return parameter.grad().defined() ? parameter.grad() : zeros_like(parameter);
    });
  }

  int64_t evaluations() const { return evaluations_; }

 private:
  Tensor joined(Tensor (*part_of)(const Tensor&)) const {
    std::vector<Tensor> parts;
    parts.reserve(parameters_.size());
    for (const Tensor& parameter : parameters_) parts.push_back(as_reals(part_of(parameter)).flatten());
    return cat(parts);
  }

  const std::vector<Tensor>& parameters_;
  const Optimizer::Closure& closure_;
  int64_t evaluations_ = 0;
};

// Moves the parameters along `direction`. The last move of a step needs no evaluation, unless to search.
LinePoint advance(Objective& objective, const LinePoint& start, const Tensor& direction, double distance,
                  const LBFGSOptions& options, bool is_last) {
  const Tensor origin = objective.position();
  const auto evaluate = [&](double trial) {
    objective.move_to(origin.add(direction, trial));
    const auto loss = objective.loss().item<double>();
    const Tensor gradient = objective.gradient();
    return LinePoint{
        .distance = trial, .loss = loss, .slope = inner(gradient, direction), .gradient = gradient};
  };
  if (!options.strong_wolfe && !is_last) return evaluate(distance);
  LinePoint end{.distance = distance};
  if (options.strong_wolfe)
    end = search_line(evaluate, start, distance,
                      {kMostSearchEvaluations, options.tolerance_change / largest_magnitude(direction)});
  objective.move_to(origin.add(direction, end.distance));
  return end;
}

std::string history_key(size_t index, std::string_view name) {
  return core::text("history.", index, ".", name);
}

}  // namespace

std::vector<Setting> LBFGSOptions::settings() {
  return {{"lr", lr},
          {"max_iter", max_iter},
          {"max_eval", max_eval},
          {"tolerance_grad", tolerance_grad},
          {"tolerance_change", tolerance_change},
          {"history_size", history_size},
          {"strong_wolfe", strong_wolfe}};
}

LBFGS::LBFGS(const std::vector<Tensor>& parameters, LBFGSOptions options)
    : BasicOptimizer("LBFGS", {{parameters, options}}) {}

void LBFGS::update(const LBFGSOptions& /*options*/, ArrayRef<Update> /*updates*/) {
  fail("LBFGS", "step needs a closure that computes the loss and its gradients");
}

void LBFGS::learn_from_last_move(const Tensor& gradient) {
  if (!last_move_.defined()) return;
  const Tensor change = gradient - last_gradient_;
  const double product = inner(change, last_move_);
  if (product > kLeastCurvature) history_.push_back({last_move_, change, product});
  while (std::cmp_greater(history_.size(), options().history_size)) history_.erase(history_.begin());
}

// The two-loop recursion.
Tensor LBFGS::descent_direction(const Tensor& gradient) const {
  Tensor direction = -gradient;
  if (history_.empty()) return direction;
  std::vector<double> shares(history_.size());
  for (size_t i = history_.size(); i-- > 0;) {
    shares[i] = inner(history_[i].move, direction) / history_[i].product;
    direction = direction.add(history_[i].change, -shares[i]);
  }
  direction = direction * (history_.back().product / inner(history_.back().change, history_.back().change));
  for (size_t i = 0; i < history_.size(); ++i)
    direction = direction.add(history_[i].move,
                              shares[i] - inner(history_[i].change, direction) / history_[i].product);
  return direction;
}

Tensor LBFGS::step(const Closure& closure) {
  if (group_count() != 1) fail("LBFGS", "expected one group of parameters, got ", group_count());
  const NoGradGuard no_grad;
  const LBFGSOptions limits = options();
  const int64_t most_evaluations = limits.max_eval > 0 ? limits.max_eval : limits.max_iter * 5 / 4;
  Objective objective(parameters(), closure);
  Tensor first_loss = objective.loss();
  LinePoint here{.loss = first_loss.item<double>(), .gradient = objective.gradient()};

  for (int64_t iteration = 1; iteration <= limits.max_iter; ++iteration) {
    if (largest_magnitude(here.gradient) <= limits.tolerance_grad) break;
    const bool is_first = !last_move_.defined();
    learn_from_last_move(here.gradient);
    const Tensor direction = descent_direction(here.gradient);
    // Until the move is made there is nothing to learn from, whatever ends this step.
    last_move_ = zeros_like(direction);
    last_gradient_ = here.gradient;
    here.distance = 0;
    here.slope = inner(here.gradient, direction);
    if (here.slope > -limits.tolerance_change) break;

    const double distance =
        limits.lr * (is_first ? std::min(1.0, 1 / here.gradient.abs().sum(kFloat64).item<double>()) : 1);
    LinePoint next = advance(objective, here, direction, distance, limits, iteration == limits.max_iter);
    last_move_ = direction * next.distance;
    if (objective.evaluations() >= most_evaluations ||
        largest_magnitude(last_move_) <= limits.tolerance_change ||
        std::abs(next.loss - here.loss) < limits.tolerance_change)
      break;
    here = std::move(next);
  }
  return first_loss;
}

StateDict LBFGS::state_view() const {
  StateDict state = BasicOptimizer::state_view();
  state["history_length"] = scalar_tensor(history_.size(), kInt64);
  for (size_t i = 0; i < history_.size(); ++i) {
    state[history_key(i, "move")] = history_[i].move;
    state[history_key(i, "change")] = history_[i].change;
    state[history_key(i, "product")] = scalar_tensor(history_[i].product, kFloat64);
  }
  if (last_move_.defined()) state.insert({{"last_move", last_move_}, {"last_gradient", last_gradient_}});
  return state;
}

void LBFGS::check_state(StateCheck& check) const {
  // Bounds the report on a damaged length. Each iteration visits the whole history, so no real one is this
  // long.
  constexpr int64_t kLongestHistory = 100'000;
  BasicOptimizer::check_state(check);
  int64_t elements = 0;
  for (const Tensor& parameter : parameters()) elements += as_reals(parameter).numel();
  const auto length = static_cast<size_t>(check.expect_count("history_length", kLongestHistory).value_or(0));
  for (size_t i = 0; i < length; ++i) {
    check.expect(history_key(i, "move"), elements, kFloat32);
    check.expect(history_key(i, "change"), elements, kFloat32);
    check.expect(history_key(i, "product"), {}, kFloat64);
  }
  if (length == 0 && !check.has("last_move") && !check.has("last_gradient")) return;
  check.expect("last_move", elements, kFloat32);
  check.expect("last_gradient", elements, kFloat32);
}

void LBFGS::restore_state(const StateDict& state) {
  Dtype dtype = kFloat32;
  for (const Tensor& parameter : parameters()) dtype = promote_types(dtype, real_type_of(parameter.dtype()));
  const auto copy_of = [&](const std::string& key) {
    return state.contains(key) ? state.at(key).detach().to(dtype).clone() : Tensor();
  };
  BasicOptimizer::restore_state(state);
  history_.clear();
  for (size_t i = 0; std::cmp_less(i, state.at("history_length").item<int64_t>()); ++i) {
    history_.push_back({copy_of(history_key(i, "move")), copy_of(history_key(i, "change")),
                        state.at(history_key(i, "product")).item<double>()});
  }
  last_move_ = copy_of("last_move");
  last_gradient_ = copy_of("last_gradient");
}

}  // namespace eagre::optim
