// The learning-rate schedules, and one of the user's own.
#include "toolkit/torch/program.hpp"

namespace programs::schedulers {

namespace optim = torch::optim;

struct Warmup : optim::LRScheduler {
  using LRScheduler::LRScheduler;

  std::vector<double> get_lrs() override { return {get_current_lrs()[0] + step_count_}; }
};

void follow(Run& run, const std::string& name,
            const std::function<std::function<void(float)>(optim::Optimizer&)>& make) {
  const Tensor weight = torch::zeros(1, torch::requires_grad());
  optim::SGD optimizer({weight}, 8.0);
  const std::function<void(float)> step = make(optimizer);
  std::vector<double> rates;
  for (const float metric : {5.0F, 4.0F, 3.9F, 4.5F, 3.0F, 6.0F, 6.5F, 6.0F, 6.0F, 6.0F, 6.0F, 6.0F}) {
    weight.sum().backward();
    optimizer.step();
    step(metric);
    rates.push_back(optimizer.param_groups()[0].options().get_lr());
  }
  run.say(name, rates, weight.item<float>());
}

template <class Schedule, class... Settings>
void try_out(Run& run, const std::string& name, const Settings&... settings) {
  follow(run, name, [=](optim::Optimizer& optimizer) {
    return [schedule = std::make_shared<Schedule>(optimizer, settings...)]([[maybe_unused]] float metric) {
      if constexpr (std::is_base_of_v<optim::LRScheduler, Schedule>) {
        schedule->step();
      } else {
        schedule->step(metric);
      }
    };
  });
}

void main(Run& run) {
  using Plateau = optim::ReduceLROnPlateauScheduler;
  try_out<optim::StepLR>(run, "StepLR", 3, 0.5);
  try_out<Warmup>(run, "the user's own");
  try_out<Plateau>(run, "a plateau", Plateau::min, 0.5F, 1, 0.05);
  try_out<Plateau>(run, "of a score", Plateau::max, 0.5F, 1, 0.25);
  try_out<Plateau>(run, "with a floor", Plateau::min, 0.5F, 0, 0.75, Plateau::abs, 1,
                   std::vector<float>{0.75F});
}

const Register registered{"schedulers", main};

}  // namespace programs::schedulers
