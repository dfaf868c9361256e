#include <algorithm>
#include <array>
#include <optional>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace eagre::optim;
using testing::Numbers;

namespace {

SGD unit_rate() { return SGD({zeros(1)}, {.lr = 1}); }

}  // namespace

TEST_CASE("each schedule gives its rates, with or without a break") {
  struct Row {
    LRScheduler (*make)(Optimizer&);
    Numbers rates;
  };
  const std::vector<Row> rows = {
      {[](Optimizer& o) -> LRScheduler { return StepLR(o, 2, 0.5); }, {1, 1, 0.5, 0.5, 0.25}},
      {[](Optimizer& o) -> LRScheduler {
         return MultiStepLR(o, {1, 3, 3}, 0.5);
       },
       {1, 0.5, 0.5, 0.125, 0.125}},
      {[](Optimizer& o) -> LRScheduler { return ExponentialLR(o, 0.5); }, {1, 0.5, 0.25, 0.125}},
      {[](Optimizer& o) -> LRScheduler { return CosineAnnealingLR(o, 3, 0.2); },
       {1, 0.8, 0.4, 0.2, 0.4, 0.8, 1, 0.8}},
      {[](Optimizer& o) -> LRScheduler { return LinearLR(o, {.start_factor = 0.25, .total_iters = 3}); },
       {0.25, 0.5, 0.75, 1, 1}},
      {[](Optimizer& o) -> LRScheduler { return WarmupCosineLR(o, 2, 5, 0.2); },
       {0.5, 1, 1, 0.8, 0.4, 0.2, 0.2}},
      {[](Optimizer& o) -> LRScheduler { return LambdaLR(o, [](int64_t n) { return 2.0 + n; }); },
       {2, 3, 4, 5}},
      {[](Optimizer& o) -> LRScheduler { return ConstantLR(o, 0.5, 2); }, {0.5, 0.5, 1, 1}},
      {[](Optimizer& o) -> LRScheduler { return CosineAnnealingWarmRestarts(o, 3, 1, 0.2); },
       {1, 0.8, 0.4, 1, 0.8}},
      {[](Optimizer& o) -> LRScheduler { return CosineAnnealingWarmRestarts(o, 1, 3); },
       {1, 1, 0.75, 0.25, 1}},
      {[](Optimizer& o) -> LRScheduler {
         return OneCycleLR(o, 4, 6, {.pct_start = 0.5, .div_factor = 2, .final_div_factor = 10});
       },
       {2, 3, 4, 3.05, 1.15, 0.2}},
      {[](Optimizer& o) -> LRScheduler {
         return SequentialLR(o,
                             {LinearLR(o, {.start_factor = 0.25, .total_iters = 3}), ExponentialLR(o, 0.5),
                              ConstantLR(o, 0.1, 1)},
                             {2, 5});
       },
       {0.25, 0.5, 1, 0.5, 0.25, 0.1, 1}}};
  for (const Row& row : rows) {
    SGD unbroken = unit_rate();
    LRScheduler schedule = row.make(unbroken);
    for (const double rate : row.rates) {
      CHECK(unbroken.lr() == Approx(rate));
      SGD resumed({zeros(1)}, {.lr = 7});
      LRScheduler resumed_schedule = row.make(resumed);
      resumed.load_state_dict(unbroken.state_dict());
      resumed_schedule.load_state_dict(schedule.state_dict());
      schedule.step();
      resumed_schedule.step();
      CHECK(resumed.lr() == unbroken.lr());
    }
  }
}

TEST_CASE("schedules multiply, and reach every group") {
  SGD optimizer = unit_rate();
  optimizer.add_param_group({zeros(1)}, {.lr = 10});
  LinearLR warm_up(optimizer, {.start_factor = 0.5, .total_iters = 2});
  CosineAnnealingLR decay(optimizer, 2);
  warm_up.step();
  decay.step();
  CHECK(optimizer.lr(0) == Approx(0.375));
  CHECK(optimizer.lr(1) == Approx(3.75));
  CHECK(decay.get_last_lr() == Numbers{optimizer.lr(0), optimizer.lr(1)});
}

TEST_CASE("one cycle moves the momentum against each group's rate, and ends") {
  Adam optimizer({zeros(1)});
  optimizer.add_param_group({zeros(1)});
  const auto made = [&] {
    return OneCycleLR(optimizer, {4, 40}, 8,
                      {.pct_start = 0.375,
                       .anneal_strategy = "linear",
                       .div_factor = 2,
                       .final_div_factor = 4,
                       .three_phase = true});
  };
  StateDict state = made().state_dict();
  Numbers rates, momenta;
  for (int step = 0; step < 8; ++step) {
    OneCycleLR schedule = made();
    schedule.load_state_dict(state);
    rates.push_back(optimizer.lr(1));
    momenta.push_back(optimizer.options(1).betas[0]);
    schedule.step();
    state = schedule.state_dict();
    if (step == 7) CHECK_THROWS_WITH(schedule.step(), ContainsSubstring("beyond the total_steps of 8"));
  }
  CHECK(allclose(tensor(rates), tensor({20, 30, 40, 30, 20, 15, 10, 5}, kFloat64)));
  CHECK(allclose(tensor(momenta), tensor({0.95, 0.9, 0.85, 0.9, 0.95, 0.95, 0.95, 0.95}, kFloat64)));
  CHECK(optimizer.lr(0) == Approx(0.5));
  Adagrad without_momentum({zeros(1)});
  CHECK_THROWS_WITH(OneCycleLR(without_momentum, 1, 8), ContainsSubstring("cycle_momentum"));
}

TEST_CASE("a plateau lowers the rate after its patience, and then cools down") {
  const double sign = GENERATE(1, -1);
  const PlateauOptions options{.mode = sign > 0 ? "min" : "max",
                               .factor = 0.5,
                               .patience = 1,
                               .threshold_mode = "abs",
                               .cooldown = 1,
                               .min_lr = 0.3};
  SGD optimizer = unit_rate();
  StateDict state = ReduceLROnPlateau(optimizer, options).state_dict();
  Numbers rates;
  for (const double metric : {3, 2, 2, 2, 2, 2, 2}) {
    ReduceLROnPlateau schedule(optimizer, options);
    schedule.load_state_dict(state);
    schedule.step(sign * metric);
    state = schedule.state_dict();
    rates.push_back(optimizer.lr());
    CHECK(schedule.get_last_lr() == Numbers{optimizer.lr()});
  }
  CHECK(rates == Numbers{1, 1, 1, 0.5, 0.5, 0.5, 0.3});
}

TEST_CASE("a plateau is found whatever the sign of the metric") {
  SGD optimizer = unit_rate();
  ReduceLROnPlateau schedule(optimizer, {.mode = GENERATE("min", "max"), .factor = 0.5, .patience = 1});
  const double metric = GENERATE(-3, 0, 3);
  for (int epoch = 0; epoch < 7; ++epoch) schedule.step(metric);
  CHECK(optimizer.lr() == 0.125);
}

TEST_CASE("a later schedule starts from the rate that the group was last given") {
  SGD first = unit_rate();
  CosineAnnealingLR decay(first, 2);
  decay.step();
  decay.step();
  SGD optimizer({zeros(1)}, {.lr = 7});
  optimizer.load_state_dict(first.state_dict());
  CHECK(CosineAnnealingLR(first, 2).get_last_lr() == Numbers{1});

  const auto halved = [&] { return LinearLR(optimizer, {.start_factor = 0.5}).get_last_lr(); };
  CHECK(halved() == Numbers{0.5});
  CHECK(halved() == Numbers{0.5});
  optimizer.set_lr(4);
  CHECK(halved() == Numbers{2});
  optimizer.options().lr = 8;
  CHECK(halved() == Numbers{4});
}

TEST_CASE("the rates do not depend on the order of making and loading") {
  struct Run {
    SGD optimizer = unit_rate();
    std::array<std::optional<LRScheduler>, 2> schedules;

    void make(size_t which) {
      if (which == 0) schedules[0] = WarmupCosineLR(optimizer, 4, 9);
      if (which == 1) schedules[1] = LinearLR(optimizer, {.start_factor = 0.5});
    }
    Numbers next_rates() {
      Numbers rates;
      for (int step = 0; step < 2; ++step) {
        rates.push_back(optimizer.lr());
        for (auto& schedule : schedules) schedule.value().step();
      }
      return rates;
    }
  };
  Run unbroken, reversed;
  for (const size_t which : {0, 1}) {
    unbroken.make(which);
    reversed.make(1 - which);
  }
  CHECK(unbroken.next_rates() == reversed.next_rates());

  const std::array states{unbroken.schedules[0].value().state_dict(),
                          unbroken.schedules[1].value().state_dict(), unbroken.optimizer.state_dict()};
  const Numbers expected = unbroken.next_rates();
  // A schedule is made at its first turn and loaded at its second.
  std::array<size_t, 5> turns{0, 0, 1, 1, 2};
  for (bool has_more = true; has_more; has_more = std::next_permutation(turns.begin(), turns.end())) {
    Run run;
    for (const size_t which : turns) {
      if (which == 2) {
        run.optimizer.load_state_dict(states[2]);
      } else if (auto& schedule = run.schedules[which]) {
        schedule->load_state_dict(states[which]);
      } else {
        run.make(which);
      }
    }
    CHECK(run.next_rates() == expected);
    CHECK(run.optimizer.initial_lr() == 1);
  }
}

TEST_CASE("schedules refuse bad settings") {
  SGD optimizer = unit_rate();
  CHECK_THROWS_WITH(StepLR(optimizer, 0), ContainsSubstring("step_size"));
  CHECK_THROWS_WITH(LinearLR(optimizer, {.start_factor = 0}), ContainsSubstring("start_factor"));
  CHECK_THROWS_WITH(WarmupCosineLR(optimizer, 5, 5), ContainsSubstring("warmup_steps"));
  CHECK_THROWS_WITH(ReduceLROnPlateau(optimizer, {.mode = "least"}), ContainsSubstring("least"));
  CHECK_THROWS_WITH(CosineAnnealingWarmRestarts(optimizer, 0), ContainsSubstring("t_0"));
  CHECK_THROWS_WITH(OneCycleLR(optimizer, {1, 2}, 8), ContainsSubstring("one max_lr"));
  CHECK_THROWS_WITH(OneCycleLR(optimizer, 1, 8, {.pct_start = 30}), ContainsSubstring("pct_start"));
  const StepLR steps(optimizer, 1);
  CHECK_THROWS_WITH(SequentialLR(optimizer, {steps, steps}, {}), ContainsSubstring("one milestone between"));
  CHECK_THROWS_WITH(SequentialLR(optimizer, {steps, steps, steps}, {3, 2}), ContainsSubstring("that rise"));
  SGD other = unit_rate();
  CHECK_THROWS_WITH(SequentialLR(other, {steps, steps}, 2), ContainsSubstring("another optimiser"));
  CHECK(optimizer.lr() == 1);
  CHECK(optimizer.options().momentum == 0);
}
