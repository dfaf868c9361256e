// What the programs share. Each is one source that builds against libtorch and against Eagre::torch, so this
// uses only libtorch's interface too.
#pragma once

#include <torch/torch.h>

#include <filesystem>
#include <map>
#include <ostream>
#include <string>

namespace programs {

using torch::Tensor;
namespace nn = torch::nn;
namespace F = torch::nn::functional;

/// Values between -1 and 1 without a pattern, which are the same in both libraries.
inline Tensor wave(torch::IntArrayRef sizes, double phase = 0) {
  const Tensor places = torch::arange(torch::empty(sizes).numel(), torch::kFloat64) + phase + 1;
  return (places * places * 0.37).sin().view(sizes).to(torch::kFloat32);
}

/// Whole numbers from 0 up to `limit`.
inline Tensor labels(torch::IntArrayRef sizes, int64_t limit) {
  return (torch::arange(torch::empty(sizes).numel()) * 7 + 3).remainder(limit).view(sizes);
}

/// Gives a module its starting weights.
template <class Holder>
Holder filled(Holder module) {
  const torch::NoGradGuard no_grad;
  double phase = 0;
  for (const Tensor& parameter : module->parameters())
    parameter.copy_(wave(parameter.sizes(), ++phase) * 0.4);
  return module;
}

/// One run of a program: where it prints, and where its files are.
class Run {
 public:
  Run(std::ostream& out, std::filesystem::path scratch, std::filesystem::path recorded, bool is_recording)
      : out_(out), scratch_(std::move(scratch)), recorded_(std::move(recorded)), is_recording_(is_recording) {
    out_.precision(7);
    out_ << std::boolalpha;
  }

  template <class... Parts>
  void say(const Parts&... parts) {
    ((out_ << parts << ' '), ...) << '\n';
  }

  /// Prints the shape, the first elements, and a weighted sum to which every element matters.
  void show(const std::string& name, const Tensor& tensor) {
    const Tensor values = tensor.detach().flatten().to(torch::kFloat64);
    out_ << name << ' ' << tensor.sizes();
    for (int64_t i = 0; i < values.numel() && i < 4; ++i) out_ << ' ' << values[i].item<double>();
    say(" ~", (values * (wave(values.sizes()) + 0.5)).sum().item<double>() / std::sqrt(values.numel() + 1));
  }

  /// Shows `output`, and then its gradients with respect to `sources` as one tensor.
  void differentiate(const std::string& name, const Tensor& output, const std::vector<Tensor>& sources) {
    show(name, output);
    std::vector<Tensor> gradients =
        torch::autograd::grad({(output * wave(output.sizes(), 5)).sum()}, sources);
    for (Tensor& gradient : gradients) gradient = gradient.flatten();
    show("  gradients", torch::cat(gradients));
  }

  /// Fills a layer of one input, and shows what it computes, forward and backward.
  template <class Holder>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): libtorch cannot call a const holder.
  void probe(const std::string& name, Holder layer, torch::IntArrayRef sizes) {
    std::vector<Tensor> sources = filled(layer)->parameters();
    sources.push_back((wave(sizes) * 3).requires_grad_());
    differentiate(name, layer(sources.back().clone()), sources);
  }

  /// Whether `action` throws a `c10::Error`.
  void refusal(const std::string& name, const std::function<void()>& action) {
    try {
      action();
      say(name, "is accepted");
    } catch (const c10::Error&) {
      say(name, "is refused");
    }
  }

  std::string scratch(const std::string& name) const { return scratch_ / name; }
  /// The path of a file that real libtorch has written by calling `write` with it.
  std::string from_libtorch(const std::string& name, const std::function<void(std::string)>& write) const {
    if (is_recording_) write(recorded_ / name);
    return recorded_ / name;
  }

 private:
  std::ostream& out_;
  std::filesystem::path scratch_, recorded_;
  bool is_recording_;
};

using Program = void (*)(Run&);

inline std::map<std::string, Program>& all() {
  static std::map<std::string, Program> by_name;
  return by_name;
}

struct Register {
  Register(const std::string& name, Program program) { all()[name] = program; }
};

}  // namespace programs
