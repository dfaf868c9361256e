// To an optimiser, the parts of a complex number are parameters of their own.
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a module's complex parameters follow it to another precision") {
  const nn::Linear layer(2, 2);
  layer.weight.set_data(layer.weight.to(kComplex64));
  layer.to(kFloat64);
  CHECK((layer.weight.dtype() == kComplex128 && layer.bias.dtype() == kFloat64));
}

TEST_CASE("a complex parameter moves as its pairs of real numbers would") {
  using Made = std::unique_ptr<optim::Optimizer>;
  using Parameters = const std::vector<Tensor>&;
  const std::vector<Made (*)(Parameters)> makers{
      [](Parameters p) -> Made {
        return std::make_unique<optim::SGD>(p, optim::SGDOptions{.lr = 0.1, .momentum = 0.9});
      },
      [](Parameters p) -> Made {
        return std::make_unique<optim::AdamW>(p, optim::AdamWOptions{.lr = 0.1, .amsgrad = true});
      },
      [](Parameters p) -> Made {
        return std::make_unique<optim::RMSprop>(p, optim::RMSpropOptions{.centered = true});
      },
      [](Parameters p) -> Made {
        return std::make_unique<optim::Adagrad>(p, optim::AdagradOptions{.initial_accumulator_value = 2});
      },
      [](Parameters p) -> Made { return std::make_unique<optim::RAdam>(p, 0.1); },
      [](Parameters p) -> Made { return std::make_unique<optim::NAdam>(p, 0.1); },
      [](Parameters p) -> Made { return std::make_unique<optim::Adadelta>(p); },
      [](Parameters p) -> Made {
        return std::make_unique<optim::LBFGS>(p, optim::LBFGSOptions{.max_iter = 2});
      }};
  const Tensor start = randn({3, 5, 2}, kFloat64), target = randn({3, 5}, kComplex128);
  for (const auto& make : makers) {
    CAPTURE(&make - makers.data());
    const auto trained = [&](const Tensor& parameter) {
      const Made optimizer = make({parameter.requires_grad_()});
      for (int step = 0; step < 3; ++step) {
        optimizer->step([&] {
          optimizer->zero_grad();
          Tensor loss =
              abs((parameter.is_complex() ? parameter : view_as_complex(parameter)) - target).pow(3).mean();
          loss.backward();
          optim::clip_grad_norm_(parameter, 1);
          return loss;
        });
        optimizer->load_state_dict(optimizer->state_dict());
      }
      return parameter.detach();
    };
    const Tensor expected = trained(start.clone());
    CHECK(!allclose(expected, start));
    CHECK(allclose(view_as_real(trained(view_as_complex(start).clone())), expected, 1e-9));
  }
}
