// Fits a surface with a tiny network, and shows what the engine does meanwhile.
#include <cstdio>
#include <eagre/eagre.hpp>
#include <filesystem>
#include <fstream>

#include "common/command_line.hpp"
#include "common/metrics.hpp"

using namespace eagre;

namespace {

constexpr int64_t kWidth = 64, kSide = 32;

struct Settings {
  int64_t steps = 300;
  std::string output;
};

struct Net : nn::Module<Net> {
  nn::Linear hidden{2, kWidth}, head{kWidth, 1};

  nn::Members members() override { return {{"hidden", hidden}, {"head", head}}; }

  Tensor features(const Tensor& x) const {
    const Tensor h = hidden(x);
    return cell("gate", [&] {
      const Tensor opening = h.sigmoid();
      return opening * h.sin();
    });
  }

  Tensor forward(const Tensor& x) const { return head(features(x)); }
};

void write_graphs(const Tensor& result, const std::filesystem::path& folder) {
  const auto write = [&](const std::string& name, const std::string& contents) {
    if (!(std::ofstream(folder / name) << contents << std::flush))
      throw Error("--output: cannot write " + (folder / name).string());
  };
  std::filesystem::create_directories(folder);
  for (const auto& [stage, name] :
       std::initializer_list<std::pair<GraphStage, std::string>>{{GraphStage::Recorded, "recorded"},
                                                                 {GraphStage::Gradient, "gradient"},
                                                                 {GraphStage::Plan, "plan"}}) {
    write(name + ".txt", graph_text(result, stage));
    write(name + ".dot", graph_dot(result, stage));
  }
}

void train(const Settings& settings) {
  const std::vector<Tensor> grid = meshgrid({linspace(-2, 2, kSide), linspace(-2, 2, kSide)});
  const Tensor points = stack(grid, -1).flatten(0, 1);
  const Tensor heights = (grid[0].sin() * grid[1].cos()).view({-1, 1});
  const Net model;
  optim::Adam optimizer(model.parameters(), {.lr = 2e-2});

  Profiler profiler;
  for (int64_t step = 0; step < settings.steps; ++step) {
    optimizer.zero_grad();
    const Tensor loss = mse_loss(model(points), heights);
    loss.backward();
    optimizer.step();
    samples::log_scalar("train/loss", loss.item<double>());
  }
  profiler.stop();
  std::puts(profiler.table().c_str());

  const Tensor fitted = model(points), loss = mse_loss(fitted, heights);
  std::puts(explain(loss).c_str());
  if (!settings.output.empty()) {
    write_graphs(cell("Net", [&] { return model.features(points); }), settings.output);
    profiler.write_trace(settings.output + "/trace.json");
  }
  samples::log_parameters(model, settings.steps);
  samples::log_image("surface", (cat({fitted, heights}).view({2 * kSide, kSide}) + 1) / 2, settings.steps);
  samples::log_scalar("final/loss", loss.item<double>(), settings.steps);
  std::printf("final loss: %.6g\n", loss.item<double>());
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(
      argc, argv, "Trains a tiny network, and prints its profile and what its backward pass does.",
      {{"--steps", settings.steps, "Training steps"},
       {"--output", settings.output, "A folder for the trace, and for the graphs of the first layer"}},
      [&] { train(settings); });
}
