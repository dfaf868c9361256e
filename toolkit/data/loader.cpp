#include "eagre/data/loader.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops/random.hpp"
#include "eagre/random_stream.hpp"
#include "toolkit/data/prefetcher.hpp"

namespace eagre::data {
namespace {

constexpr std::string_view kLoader = "DataLoader";
// Stands for the sampler where a batch's number is expected.
constexpr int64_t kSamplerStream = -1;

// A different seed for each epoch and batch. The odd multiplier and the shift each keep distinct values
// distinct.
uint64_t stream_seed(uint64_t seed, int64_t epoch, int64_t batch) {
  for (const int64_t part : {int64_t{0}, epoch, batch}) {
    seed = (seed + static_cast<uint64_t>(part) + 1) * 0x9E3779B97F4A7C15U;
    seed ^= seed >> 32U;
  }
  return seed;
}

void check_options(const LoaderOptions& options) {
  if (options.batch_size < 1) fail(kLoader, "expected a positive batch_size, got ", options.batch_size);
  if (options.num_workers < 0) fail(kLoader, "expected num_workers of at least 0, got ", options.num_workers);
  if (options.prefetch_factor < 1)
    fail(kLoader, "expected a positive prefetch_factor, got ", options.prefetch_factor);
  if (options.shuffle && options.sampler)
    fail(kLoader, "a sampler decides the order, so it cannot go with shuffle");
}

}  // namespace

Sampler weighted_sampler(const Tensor& weights, int64_t count, bool replacement) {
  return [weights = weights.detach().to(kFloat64), count, replacement](int64_t dataset_size) {
    if (!(weights.sizes() == IntArrayRef(dataset_size)))
      fail("weighted_sampler", "expected one weight for each of ", dataset_size, " examples, got shape ",
           weights.sizes());
    return multinomial(weights, count, replacement).to_vector<int64_t>();
  };
}

LoaderBase::LoaderBase(std::function<int64_t()> dataset_size, Fetch fetch, LoaderOptions options)
    : dataset_size_(std::move(dataset_size)), fetch_(std::move(fetch)), options_(std::move(options)) {
  check_options(options_);
  seed_ = options_.seed ? *options_.seed : static_cast<uint64_t>(randint(INT64_MAX, {}).item<int64_t>());
}

std::vector<int64_t> LoaderBase::order(uint64_t seed, int64_t epoch) const {
  const RandomStreamGuard stream(stream_seed(seed, epoch, kSamplerStream));
  const int64_t examples = dataset_size_();
  if (!options_.sampler)
    return (options_.shuffle ? randperm(examples) : arange(examples)).to_vector<int64_t>();
  std::vector<int64_t> indices = options_.sampler(examples);
  for (const int64_t index : indices) {
    if (index < 0 || index >= examples)
      fail(kLoader, "the sampler gave index ", index, " for a dataset of ", examples, " examples");
  }
  return indices;
}

int64_t LoaderBase::batches_in(size_t examples) const {
  const auto count = static_cast<int64_t>(examples);
  return count / options_.batch_size + (!options_.drop_last && count % options_.batch_size != 0 ? 1 : 0);
}

int64_t LoaderBase::size() const {
  return batches_in(options_.sampler ? order(seed_, epoch_).size() : static_cast<size_t>(dataset_size_()));
}

StateDict LoaderBase::state_view() const {
  return {{"seed", scalar_tensor(static_cast<int64_t>(seed_), kInt64)},
          {"epoch", scalar_tensor(epoch_, kInt64)},
          {"position", scalar_tensor(position_, kInt64)},
          {"batch_size", scalar_tensor(options_.batch_size, kInt64)},
          {"dataset_size", scalar_tensor(dataset_size_(), kInt64)}};
}

void LoaderBase::check_state(StateCheck& check) const {
  const Tensor seed = check.expect("seed", {}, kInt64);
  const std::optional<int64_t> epoch = check.expect_count("epoch");
  const int64_t position = check.expect_count("position").value_or(0);
  // Between epochs the sizes are free to change. Within one, the position would mean other examples.
  bool sizes_match = true;
  for (const auto& [key, own] :
       {std::pair{"batch_size", options_.batch_size}, {"dataset_size", dataset_size_()}}) {
    const int64_t saved = check.expect_count(key).value_or(own);
    if (position == 0 || saved == own) continue;
    check.reject(key, core::text("an epoch that began with ", saved, " cannot continue with ", own));
    sizes_match = false;
  }
  if (!sizes_match || position == 0 || !seed.defined() || !epoch) return;
  const int64_t batches = batches_in(order(static_cast<uint64_t>(seed.item<int64_t>()), *epoch).size());
  if (position > batches)
    check.reject("position", core::text("the epoch has only ", batches, " batches, not ", position));
}

void LoaderBase::restore_state(const StateDict& state) {
  seed_ = static_cast<uint64_t>(state.at("seed").item<int64_t>());
  epoch_ = state.at("epoch").item<int64_t>();
  position_ = state.at("position").item<int64_t>();
  is_resuming_ = true;
  ++current_pass_;
}

struct [[gnu::visibility("hidden")]] LoaderBase::Pass::State {
  LoaderBase& loader;
  int64_t number;
  int64_t batches;
  std::function<std::shared_ptr<void>(int64_t)> make;
  std::optional<Prefetcher> prefetcher;
  bool is_over = false;
};

LoaderBase::Pass::Pass(LoaderBase& loader) {
  if (!std::exchange(loader.is_resuming_, false) && loader.position_ > 0) {
    ++loader.epoch_;
    loader.position_ = 0;
  }
  std::vector<int64_t> indices = loader.order(loader.seed_, loader.epoch_);
  const int64_t batches = loader.batches_in(indices.size());
  // Workers see only these copies, never the loader, whose position moves.
  auto make = [indices = std::move(indices), fetch = loader.fetch_, options = loader.options_,
               seed = loader.seed_, epoch = loader.epoch_, records = is_grad_enabled()](int64_t batch) {
    const auto start = static_cast<size_t>(batch * options.batch_size);
    const IntArrayRef whole =
        IntArrayRef(indices).slice(start, std::min<size_t>(options.batch_size, indices.size() - start));
    const std::vector<int64_t> share = options.shard ? options.shard(whole) : whole.vec();
    // The first index tells the shares of one batch apart.
    const RandomStreamGuard stream(
        stream_seed(stream_seed(seed, epoch, batch), share.empty() ? 0 : share[0], 0));
    const AutoGradMode mode(records);
    return fetch(share);
  };
  // NOLINTNEXTLINE(modernize-make-shared): clang 14 cannot make an aggregate from parentheses.
  state_.reset(new State{loader, ++loader.current_pass_, batches, std::move(make)});
  if (const int64_t workers = std::min(loader.options_.num_workers, batches); workers > 0) {
    const int64_t lead = workers * std::min(loader.options_.prefetch_factor, batches);
    state_->prefetcher.emplace(std::cref(state_->make), loader.position_, batches, workers, lead);
  }
}

std::shared_ptr<void> LoaderBase::Pass::next() {
  auto& [loader, number, batches, make, prefetcher, is_over] = *state_;
  if (is_over) return nullptr;
  if (number != loader.current_pass_)
    fail(kLoader,
         "another loop over this loader has begun, or its state was loaded; give each loop its own loader");
  if (loader.position_ >= batches) {
    is_over = true;
    ++loader.epoch_;
    loader.position_ = 0;
    return nullptr;
  }
  // A batch that fails ends the loop and is not counted.
  is_over = true;
  std::shared_ptr<void> batch = prefetcher ? prefetcher->take() : make(loader.position_);
  is_over = false;
  ++loader.position_;
  return batch;
}

}  // namespace eagre::data
