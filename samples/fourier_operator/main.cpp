// A Fourier neural operator (Li and others, 2021) learns the map from the start of a solution of Burgers'
// equation,
//
//   u_t + u u_x = viscosity u_xx,   periodic in x on [0, 1),
//
// to its end. Its weights are complex, and belong to frequencies rather than to points. So it is trained on a
// coarse grid, and tested on a finer one.
#include <complex>
#include <cstdio>
#include <eagre/eagre.hpp>
#include <numbers>

#include "common/command_line.hpp"
#include "common/metrics.hpp"

using namespace eagre;
using std::numbers::pi;

namespace {

constexpr double kViscosity = 0.02;
constexpr double kDuration = 0.5;
constexpr int64_t kFinePoints = 256;
constexpr int64_t kCoarseStep = 4;
constexpr int64_t kModes = 16;
constexpr int64_t kWidth = 24;
constexpr int64_t kBatch = 20;
constexpr int64_t kTestCases = 100;

struct Settings {
  int64_t examples = 1000;
  int64_t epochs = 40;
  std::string output = "fourier_operator.png";
};

struct Solutions {
  Tensor starts, ends;
};

// The Cole-Hopf transform turns the equation into that of heat, under which each frequency decays by itself.
Solutions random_solutions(int64_t count) {
  const Tensor waves = 2 * pi * fft::rfftfreq(kFinePoints, 1.0 / kFinePoints, kFloat64);
  const Tensor derivative = waves * std::complex(0.0, 1.0);
  // The integral of a smooth random start.
  const Tensor potential = randn({count, waves.numel()}, kComplex128) * (25.0 * kFinePoints) /
                           (waves.square() + 25) / waves.clamp_min(1) * (waves > 0);
  const Tensor heat = fft::rfft(exp(fft::irfft(potential) / (-2 * kViscosity))) *
                      exp(-kViscosity * kDuration * waves.square());
  const Tensor ends = -2 * kViscosity * fft::irfft(heat * derivative) / fft::irfft(heat);
  return {fft::irfft(potential * derivative).to(kFloat32), ends.to(kFloat32)};
}

// Mixes the channels of `[batch, points, channels]`: at each of the lowest frequencies, and at each point.
struct FourierLayer : nn::Module<FourierLayer> {
  nn::Parameter weight{randn({kModes, kWidth, kWidth}, kComplex64) / kWidth};
  nn::Linear local{kWidth, kWidth};

  nn::Members members() override { return {{"weight", weight}, {"local", local}}; }

  Tensor forward(const Tensor& x) const {
    const Tensor modes = fft::rfft(x, {}, 1).narrow(1, 0, kModes);
    return gelu(fft::irfft(einsum("bmi,mio->bmo", {modes, weight}), x.size(1), 1) + local(x));
  }
};

Tensor predict(const nn::Sequential& model, const Tensor& starts) {
  return model(starts.unsqueeze(-1)).squeeze(-1);
}

Tensor relative_error(const Tensor& predicted, const Tensor& ends) {
  return ((predicted - ends).norm(2, 1) / ends.norm(2, 1)).mean();
}

// How much of each pixel the graph of a function covers.
Tensor ink(const Tensor& values, double half_width) {
  constexpr int64_t kHeight = 192;
  const Tensor rows = kHeight / 2.0 * (1 - values / 1.5), next = rows.roll(-1, 0),
               pixels = arange(kHeight).unsqueeze(1);
  const Tensor distance = maximum(minimum(rows, next) - pixels, pixels - maximum(rows, next));
  return (half_width - distance).clamp(0, 1);
}

void draw(const Solutions& exact, const Tensor& predicted, const std::string& path) {
  const auto painted = [](const Tensor& picture, const Tensor& cover, const NestedList& colour) {
    return lerp(picture, tensor(colour).view({3, 1, 1}), cover);
  };
  std::vector<Tensor> panels;
  for (int64_t i = 0; i < 4; ++i) {
    Tensor panel = painted(ones({}), ink(exact.starts[i], 1), {0.7, 0.7, 0.7});
    panel = painted(panel, ink(exact.ends[i], 3), {0.5, 0.7, 1.0});
    panels.push_back(pad(painted(panel, ink(predicted[i], 1), {0.8, 0.0, 0.0}), {1, 1, 1, 1}));
  }
  const Tensor picture = cat(panels, 2);
  io::write_png(path, picture);
  samples::log_image("solutions", picture);
  std::printf("wrote %s: four starts in grey, their exact ends in blue, and the operator's in red\n",
              path.c_str());
}

void train(const Settings& settings) {
  const Solutions training = random_solutions(settings.examples), test = random_solutions(kTestCases);
  const auto coarse = [](const Tensor& u) { return u.slice(1, 0, kFinePoints, kCoarseStep); };

  const nn::Sequential model(nn::Linear(1, kWidth), FourierLayer(), FourierLayer(), FourierLayer(),
                             nn::Linear(kWidth, 1));
  optim::Adam adam(model.parameters(), {.lr = 5e-3});
  optim::CosineAnnealingLR schedule(adam, settings.epochs);
  data::ProgressBar progress("training", settings.epochs, {.unit = "epochs"});
  for (int64_t epoch = 0; epoch < settings.epochs; ++epoch) {
    double error = 0;
    for (const Tensor& batch : randperm(settings.examples).split(kBatch)) {
      adam.zero_grad();
      const Tensor loss =
          relative_error(predict(model, coarse(training.starts)[batch]), coarse(training.ends)[batch]);
      loss.backward();
      adam.step();
      error += loss.item<double>() * batch.numel() / settings.examples;
    }
    schedule.step();
    samples::log_scalar("train/error", error);
    progress.advance(1, {{"error", error}});
  }
  progress.finish();

  const NoGradGuard no_grad;
  const Tensor predicted = predict(model, test.starts);
  draw(test, predicted, settings.output);
  std::printf("relative error on the training grid: %.2e\n",
              relative_error(predict(model, coarse(test.starts)), coarse(test.ends)).item<double>());
  std::printf("relative error: %.2e\n", relative_error(predicted, test.ends).item<double>());
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(
      argc, argv, "Learns to solve Burgers' equation with a Fourier neural operator, and draws the result.",
      {{"--examples", settings.examples, "Solutions to generate and train on"},
       {"--epochs", settings.epochs, "Passes over them"},
       {"--output", settings.output, "The PNG file to write"}},
      [&] { train(settings); });
}
