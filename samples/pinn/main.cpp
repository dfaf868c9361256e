// A physics-informed network (Raissi, Perdikaris and Karniadakis, 2019) solves Burgers' equation,
//
//   u_t + u u_x = viscosity u_xx,   u(x, 0) = -sin(pi x),   u(-1, t) = u(1, t) = 0,
//
// from the equation alone. Its loss holds second derivatives, so training differentiates three times.
#include <cstdio>
#include <eagre/eagre.hpp>
#include <numbers>

#include "common/command_line.hpp"
#include "common/metrics.hpp"

using namespace eagre;
using std::numbers::pi;

namespace {

constexpr double kViscosity = 0.01 / pi;
constexpr int64_t kWidth = 24;
constexpr int64_t kIterationsPerRound = 100;

struct Settings {
  int64_t points = 3000;
  int64_t adam_steps = 2000;
  int64_t lbfgs_rounds = 30;
  std::string output = "pinn.png";
};

struct Solution : nn::Module<Solution> {
  nn::Sequential layers;

  Solution() {
    for (const int64_t inputs : {int64_t{2}, kWidth, kWidth, kWidth}) {
      const nn::Linear hidden(inputs, kWidth);
      nn::init::xavier_normal_(hidden.weight, nn::init::calculate_gain("tanh"));
      layers.push_back(hidden);
      layers.push_back(nn::Tanh());
    }
    layers.push_back(nn::Linear(kWidth, 1));
  }

  nn::Members members() override { return {{"layers", layers}}; }

  // The form meets the initial and boundary conditions whatever the layers compute.
  Tensor forward(const Tensor& x, const Tensor& t) const {
    return t * (1 - x.square()) * layers(stack({x, 2 * t - 1}, -1)).squeeze(-1) - sin(pi * x);
  }
};

// Half of the points lie near the middle, where the wave steepens into a shock.
std::pair<Tensor, Tensor> random_points(int64_t count) {
  const Tensor x = cat({2 * rand(count / 2) - 1, (2 * rand(count - count / 2) - 1).pow(3) / 4});
  return {x.requires_grad_(), rand(count, requires_grad())};
}

Tensor squared_residual(const Solution& model, const Tensor& x, const Tensor& t) {
  const Tensor u = model(x, t);
  const std::vector<Tensor> slopes = autograd::grad(u.sum(), {x, t}, {}, {}, /*create_graph=*/true);
  const Tensor u_xx = autograd::grad(slopes[0].sum(), x, {}, {}, /*create_graph=*/true)[0];
  return (slopes[1] + u * slopes[0] - kViscosity * u_xx).square().mean();
}

// The Cole-Hopf transform gives the solution as a weighted mean of the initial values around each point.
Tensor exact_solution(const Tensor& x, const Tensor& t) {
  const Tensor z = linspace(-10, 10, 201, kFloat64);
  const Tensor angles = pi * (x.unsqueeze(-1) - (4 * kViscosity * t).sqrt().unsqueeze(-1) * z);
  const Tensor weights = (-angles.cos() / (2 * pi * kViscosity) - z.square()).softmax(-1);
  return -(weights * angles.sin()).sum(-1);
}

// Blue for -1, white for 0 and red for 1.
Tensor coloured(const Tensor& u) { return stack({1 + u, 1 - u.abs(), 1 - u}); }

void report(const Solution& model, const std::string& path) {
  const NoGradGuard no_grad;
  const std::vector<Tensor> grid = meshgrid({linspace(1, -1, 256), linspace(0, 1, 200)});
  const Tensor learnt = model(grid[0], grid[1]), exact = exact_solution(grid[0], grid[1]).to(kFloat32);
  const auto panel = [](const Tensor& u) { return pad(coloured(u), {2, 2, 2, 2}); };
  const Tensor picture = cat({panel(learnt), panel(exact), panel(10 * (learnt - exact))}, 2);
  io::write_png(path, picture);
  samples::log_image("solution", picture);
  std::printf(
      "wrote %s: the network, the exact solution, and ten times their difference; t runs to the right\n",
      path.c_str());
  std::printf("relative error: %.2e\n", ((learnt - exact).norm() / exact.norm()).item<double>());
}

void train(const Settings& settings) {
  const Solution model;
  std::pair<Tensor, Tensor> points;
  const std::vector<Tensor> parameters = model.parameters();
  const auto closure_for = [&](const optim::Optimizer& optimizer) {
    return [&] {
      optimizer.zero_grad();
      Tensor loss = squared_residual(model, points.first, points.second);
      loss.backward({}, {}, false, /*inputs=*/parameters);
      samples::log_scalar("train/residual", loss.item<double>());
      return loss;
    };
  };

  // Adam finds the rough shape from new points at each step. L-BFGS needs fixed ones, and refines it.
  optim::Adam adam(parameters, {.lr = 5e-3});
  data::ProgressBar rough("Adam", settings.adam_steps, {.unit = "steps"});
  for (int64_t step = 0; step < settings.adam_steps; ++step) {
    points = random_points(settings.points / 4 + 1);
    rough.advance(1, {{"residual", adam.step(closure_for(adam)).item<double>()}});
  }
  rough.finish();

  points = random_points(settings.points);
  optim::LBFGS lbfgs(
      parameters,
      {.max_iter = kIterationsPerRound, .tolerance_change = 0, .history_size = 50, .strong_wolfe = true});
  for (int round = 0; round < settings.lbfgs_rounds; ++round) {
    const auto residual = lbfgs.step(closure_for(lbfgs)).item<double>();
    if (round % 5 == 0) std::printf("L-BFGS round %2d  residual %.3g\n", round + 1, residual);
  }
  report(model, settings.output);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(argc, argv,
                      "Solves Burgers' equation with a physics-informed network, and draws the result.",
                      {{"--points", settings.points, "Points at which the equation is enforced"},
                       {"--adam-steps", settings.adam_steps, "Steps of Adam"},
                       {"--lbfgs-rounds", settings.lbfgs_rounds, "Rounds of 100 iterations of L-BFGS"},
                       {"--output", settings.output, "The PNG file to write"}},
                      [&] { train(settings); });
}
