#include "eagre/optim/average.hpp"

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/nn/normalization.hpp"
#include "eagre/ops/operators.hpp"
#include "toolkit/nn/saved_modes.hpp"
#include "toolkit/optim/as_reals.hpp"

namespace eagre::optim {
namespace {

constexpr std::string_view kAveraged = "AveragedModel";

void require_alike(TensorList averages, TensorList values) {
  if (averages.size() != values.size())
    fail(kAveraged, "expected a model like the one that it was made from, with ", averages.size(),
         " tensors, got ", values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (averages[i].sizes() != values[i].sizes())
      fail(kAveraged, "tensor ", i, " of the model has shape ", values[i].sizes(), ", but its average ",
           averages[i].sizes());
  }
}

// How many remainders the averages in `tensors` have.
int64_t rounded_count(TensorList tensors) {
  int64_t count = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.dtype() == kFloat16 || tensor.dtype() == kBFloat16) count += tensor.numel();
  }
  return count;
}

// A step is often too small to change a 16-bit number, so the steps add up in its remainder until they do.
void move_rounded(const Tensor& average, const Tensor& remainder, const Tensor& value, double share) {
  const Tensor exact = (average.to(kFloat32) + remainder).lerp(value.to(kFloat32), share);
  average.copy_(exact);
  remainder.copy_(exact - average.to(kFloat32));
}

// The remainders of `averages` begin at `start`.
void move_towards(TensorList averages, TensorList values, double share, const Tensor& remainders,
                  int64_t start) {
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t count = rounded_count({averages[i]});
    const Tensor remainder =
        count > 0 ? remainders.narrow(0, start, count).view(averages[i].sizes()) : Tensor();
    start += count;
    if (share == 1 || !averages[i].is_inexact()) {
      averages[i].copy_(values[i]);
      if (count > 0) remainder.zero_();
    } else if (count > 0) {
      move_rounded(averages[i], remainder, values[i], share);
    } else {
      as_reals(averages[i]).lerp_(as_reals(values[i].to(averages[i].dtype())), share);
    }
  }
}

// While it lives, the batch norms train, and take plain averages from now on.
class FreshStatistics {
 public:
  explicit FreshStatistics(nn::ModuleBase& model) : modes_(model) {
    for (const auto& [name, part] : model.named_modules()) {
      note<nn::BatchNorm1d>(*part);
      note<nn::BatchNorm2d>(*part);
      note<nn::BatchNorm3d>(*part);
    }
    model.train();
    for (const Norm& norm : norms_) {
      norm.momentum->reset();
      norm.tensors->running_mean.zero_();
      norm.tensors->running_var.fill_(1);
      norm.tensors->num_batches_tracked.zero_();
    }
  }
  FreshStatistics(const FreshStatistics&) = delete;
  FreshStatistics& operator=(const FreshStatistics&) = delete;
  ~FreshStatistics() {
    for (const Norm& norm : norms_) *norm.momentum = norm.own_momentum;
  }

  bool empty() const { return norms_.empty(); }

 private:
  struct Norm {
    nn::ChannelTensors* tensors;
    std::optional<double>* momentum;
    std::optional<double> own_momentum;
  };

  template <class Kind>
  void note(nn::ModuleBase& part) {
    auto* const norm = dynamic_cast<Kind*>(&part);
    if (norm != nullptr && norm->running_mean.defined())
      norms_.push_back({norm, &norm->momentum(), norm->momentum()});
  }

  std::vector<Norm> norms_;
  nn::SavedModes modes_;
};

}  // namespace

AverageOptions detail::checked(const AverageOptions& options) {
  if (options.decay && !(*options.decay >= 0 && *options.decay <= 1))
    fail(kAveraged, "expected a decay from 0 to 1, got ", *options.decay);
  return options;
}

Tensor detail::remainders_for(const nn::ModuleBase& average) {
  const int64_t count = rounded_count(average.parameters()) + rounded_count(average.buffers());
  return count > 0 ? zeros(count, kFloat32) : Tensor();
}

void detail::update_average(const nn::ModuleBase& average, const nn::ModuleBase& model, const Tensor& count,
                            const Tensor& remainders, const AverageOptions& options) {
  const NoGradGuard no_grad;
  const std::vector<Tensor> own_parameters = average.parameters(), parameters = model.parameters();
  const std::vector<Tensor> own_buffers = average.buffers(), buffers = model.buffers();
  require_alike(own_parameters, parameters);
  require_alike(own_buffers, buffers);
  const int64_t of_parameters = rounded_count(own_parameters);
  if (of_parameters + rounded_count(own_buffers) > (remainders.defined() ? remainders.numel() : 0))
    fail(kAveraged,
         "it was converted to 16 bits, in which updates would be lost; convert the model before "
         "making its average, or the average after its last update");
  // Converting the module converts this buffer too.
  if (remainders.defined() && remainders.dtype() != kFloat32) remainders.set_data(remainders.to(kFloat32));
  const auto earlier = count.item<double>();
  const double share = options.decay && earlier > 0 ? 1 - *options.decay : 1 / (earlier + 1);
  move_towards(own_parameters, parameters, share, remainders, 0);
  move_towards(own_buffers, buffers, options.use_buffers ? share : 1, remainders, of_parameters);
  count.add_(1);
}

void detail::measure_statistics(nn::ModuleBase& model, const std::function<void()>& run_batches) {
  const NoGradGuard no_grad;
  const std::vector<Tensor> buffers = model.buffers();
  std::vector<Tensor> before = buffers;
  for (Tensor& buffer : before) buffer = buffer.clone();
  try {
    const FreshStatistics fresh(model);
    if (!fresh.empty()) run_batches();
  } catch (...) {
    for (size_t i = 0; i < buffers.size(); ++i) buffers[i].copy_(before[i]);
    throw;
  }
}

}  // namespace eagre::optim
