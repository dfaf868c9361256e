// Hooks move each gradient out of its parameter and into a bucket, times the weight of its loss. Only the
// mean over the ranks ever stays in `grad()`, so an optimiser cannot be handed one rank's gradient.
#include <algorithm>
#include <cmath>

#include "eagre/distributed.hpp"
#include "toolkit/distributed/agreement.hpp"
#include "toolkit/distributed/buckets.hpp"
#include "toolkit/distributed/failure.hpp"
#include "toolkit/distributed/random_streams.hpp"

namespace eagre::distributed {
namespace {

constexpr std::string_view kWrap = "DataParallel", kBackward = "DataParallel::backward",
                           kAccumulate = "DataParallel::accumulate";

// One line for each tensor.
std::string describe(std::string_view kind, const nn::Named<Tensor>& tensors) {
  std::ostringstream lines;
  for (const auto& [name, tensor] : tensors) {
    lines << kind << ' ' << name << " of " << tensor.dtype() << tensor.sizes()
          << (tensor.requires_grad() ? " with a gradient\n" : "\n");
  }
  return std::move(lines).str();
}

void check_loss(std::string_view op, const Tensor& loss, double weight) {
  if (!std::isfinite(weight) || weight < 0)
    refuse(op, "expected a finite weight of at least 0, got ", weight);
  if (weight == 0) return;
  if (!loss.defined()) refuse(op, "the loss is undefined; a rank without examples passes a weight of 0");
  if (loss.numel() != 1) refuse(op, "expected a loss of one element, got shape ", loss.sizes());
}

void add_to_gradient(const Tensor& parameter, const Tensor& term) {
  Tensor& gradient = parameter.mutable_grad();
  gradient =
      (gradient.defined() ? term.add_(gradient.detach().to(term.dtype())) : term).to(parameter.dtype());
}

}  // namespace

class __attribute__((visibility("hidden"))) DataParallel::State {
 public:
  State(nn::ModuleBase& model, DataParallelOptions options)
      : model_(model), options_(options), parameters_(model.parameters()) {
    agree(kWrap,
          text("bucket_bytes ", options.bucket_bytes, "\nbroadcast_buffers ", options.broadcast_buffers, "\n",
               describe("parameter", model.named_parameters()), describe("buffer", model.named_buffers())));
    if (options.bucket_bytes < 1)
      refuse(kWrap, "expected a positive bucket_bytes, got ", options.bucket_bytes);
    if (parameters_.empty()) refuse(kWrap, "the ", model.type_name(), " has no parameters");
    for (const Tensor& parameter : parameters_) broadcast_together(kWrap, parameter);
    broadcast_together(kWrap, model.buffers());
    separate_random_streams(kWrap);
    follow_model(kWrap);
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { remove_hooks(); }

  void accumulate(const Tensor& loss, double weight) {
    guarded(kAccumulate, loss, weight, [&] { run_backward(loss, weight); });
  }

  StepSummary backward(const Tensor& loss, double weight) {
    StepSummary summary;
    bool has_gradients = false;
    guarded(kBackward, loss, weight, [&] {
      agreement_.emplace(
          kBackward,
          layout_ + (options_.broadcast_buffers ? describe("buffer", model_.named_buffers()) : ""));
      run_backward(loss, weight);
      summary = {.buckets = buckets_->count(), .overlapped_buckets = buckets_->started()};
      agreement_->wait();
      agreement_.reset();
      has_gradients = exchange(summary);
    });
    if (summary.weight > 0 && !has_gradients)
      refuse(kBackward, "on no rank does the loss depend on a parameter that requires a gradient");
    return summary;
  }

 private:
  // Bad arguments change nothing. A failure in `work` leaves sums half made and the other ranks waiting.
  void guarded(std::string_view op, const Tensor& loss, double weight, const std::function<void()>& work) {
    Job& running = job(op);
    check_loss(op, loss, weight);
    if (pass_weight_) refuse(op, "a backward pass of this model is already running");
    follow_model(op);
    try {
      work();
    } catch (...) {
      running.is_broken = true;
      pass_weight_.reset();
      throw;
    }
  }

  // Parameters may be frozen, thawed or converted between steps.
  void follow_model(std::string_view op) {
    const nn::Named<Tensor> current = model_.named_parameters();
    if (!std::ranges::equal(current, parameters_, &Tensor::is_same, &nn::Named<Tensor>::value_type::second))
      refuse(op, "the model has other parameters than when it was wrapped; make a new DataParallel");
    std::string layout = describe("parameter", current);
    if (layout == layout_) return;
    if (weight_ > 0) refuse(op, "parameters were frozen, thawed or converted since accumulate");
    layout_ = std::move(layout);
    buckets_.emplace(parameters_, options_.bucket_bytes);
    remove_hooks();
    for (size_t index = 0; index < parameters_.size(); ++index) {
      if (!parameters_[index].requires_grad()) continue;
      hooks_.push_back(parameters_[index].register_post_accumulate_grad_hook(
          [this, index, name = current[index].first](const Tensor& gradient) {
            take(index, name, gradient);
          }));
    }
  }

  void remove_hooks() {
    for (HookHandle& hook : std::exchange(hooks_, {})) hook.remove();
  }

  void run_backward(const Tensor& loss, double weight) {
    if (weight == 0) return;
    weight_ += weight;
    weighted_loss_ += weight * loss.item<double>();
    if (!loss.requires_grad()) return;
    std::vector<Tensor> earlier(parameters_.size());
    const auto swap_gradients = [&] {
      for (size_t index = 0; index < earlier.size(); ++index)
        std::swap(earlier[index], parameters_[index].mutable_grad());
    };
    swap_gradients();
    pass_weight_ = weight;
    loss.backward();
    pass_weight_.reset();
    swap_gradients();
  }

  void take(size_t index, const std::string& name, const Tensor& gradient) {
    parameters_[index].mutable_grad() = Tensor();
    if (!pass_weight_) {
      refuse("backward", "the gradient of ", name, " would not be averaged over the ranks; call backward or ",
             "accumulate of its DataParallel, or freeze the model for this pass");
    }
    if (!buckets_->add(index, gradient, *pass_weight_))
      refuse(kBackward, "a nested backward pass reached ", name, " after its gradient had been sent");
    if (!agreement_) return;
    buckets_->close(index);
    if (agreement_->poll()) buckets_->advance(kBackward);
  }

  // Completes the step and `summary`, and tells whether any rank had any gradient.
  bool exchange(StepSummary& summary) {
    buckets_->start_all(kBackward);
    // For each parameter the number of ranks that used it, and then the two sums.
    std::vector<double> totals(parameters_.size());
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] = buckets_->has_gradient(index) ? 1 : 0;
    totals.insert(totals.end(), {std::exchange(weighted_loss_, 0), std::exchange(weight_, 0)});
    totals = Transfer::all_reduce(kBackward, tensor(totals, kFloat64), MPI_SUM).wait().to_vector<double>();
    summary.weight = totals.back();
    summary.loss = totals[parameters_.size()] / summary.weight;
    summary.bytes = buckets_->bytes() + static_cast<int64_t>(totals.size() * sizeof(double));
    if (options_.broadcast_buffers) summary.bytes += broadcast_together(kBackward, model_.buffers());

    bool has_gradients = false;
    for (size_t index = parameters_.size(); index-- > 0;) {
      if (totals[index] == 0) continue;
      add_to_gradient(parameters_[index], buckets_->total(index).div(summary.weight));
      has_gradients = true;
    }
    buckets_->clear();
    return has_gradients;
  }

  nn::ModuleBase& model_;
  const DataParallelOptions options_;
  const std::vector<Tensor> parameters_;

  // The description of the parameters for which the buckets and hooks were made.
  std::string layout_;
  std::optional<Buckets> buckets_;
  std::vector<HookHandle> hooks_;

  // This rank's sums since the last exchange.
  double weight_ = 0, weighted_loss_ = 0;
  // Present during a pass of this wrapper, and during a pass that sends its gradients, respectively.
  std::optional<double> pass_weight_;
  std::optional<Agreement> agreement_;
};

DataParallel::DataParallel(nn::ModuleBase& model, DataParallelOptions options)
    : state_(std::make_unique<State>(model, options)) {}
DataParallel::~DataParallel() = default;

StepSummary DataParallel::backward(const Tensor& loss, double weight) {
  return state_->backward(loss, weight);
}
void DataParallel::accumulate(const Tensor& loss, double weight) { state_->accumulate(loss, weight); }

}  // namespace eagre::distributed
