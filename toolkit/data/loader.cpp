#include "eagre/data/loader.hpp"

#include "core/failure.hpp"
#include "eagre/ops/random.hpp"
#include "toolkit/data/epoch.hpp"

namespace eagre::data {
namespace {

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

LoaderBase::LoaderBase(std::function<int64_t()> dataset_size, Fetch fetch, LoaderOptions options) {
  check_options(options);
  const uint64_t seed = options.seed ? *options.seed : randint(INT64_MAX, {}).item<int64_t>();
  progress_ = std::make_shared<Progress>(
      Progress{{std::move(dataset_size), std::move(fetch), std::move(options)}, {.seed = seed}});
}

LoaderBase::LoaderBase(const LoaderBase& other)
    : Stateful(other),
      progress_(std::make_shared<Progress>(Progress{other.progress_->source, other.progress_->cursor})) {}

LoaderBase& LoaderBase::operator=(const LoaderBase& other) {
  if (this != &other) progress_ = LoaderBase(other).progress_;
  return *this;
}

int64_t LoaderBase::size() const { return progress_->source.batches_in_epoch(progress_->cursor); }
int64_t LoaderBase::epoch() const { return progress_->cursor.epoch; }
int64_t LoaderBase::position() const { return progress_->cursor.position; }

StateDict LoaderBase::state_view() const {
  const auto& [source, cursor, loop] = *progress_;
  StateDict state = {{"seed", scalar_tensor(static_cast<int64_t>(cursor.seed), kInt64)},
                     {"epoch", scalar_tensor(cursor.epoch, kInt64)},
                     {"position", scalar_tensor(cursor.position, kInt64)},
                     {"batch_size", scalar_tensor(source.options.batch_size, kInt64)},
                     {"dataset_size", scalar_tensor(source.dataset_size(), kInt64)}};
  if (cursor.peeks > 0) state["peeks"] = scalar_tensor(cursor.peeks, kInt64);
  return state;
}

void LoaderBase::check_state(StateCheck& check) const {
  const BatchSource& source = progress_->source;
  const Tensor seed = check.expect("seed", {}, kInt64);
  const std::optional<int64_t> epoch = check.expect_count("epoch");
  const int64_t position = check.expect_count("position").value_or(0);
  const int64_t peeks = check.has("peeks") ? check.expect_count("peeks").value_or(0) : 0;
  // Between epochs the sizes are free to change. Within one, the position would mean other examples.
  bool sizes_match = true;
  for (const auto& [key, own] :
       {std::pair{"batch_size", source.options.batch_size}, {"dataset_size", source.dataset_size()}}) {
    const int64_t saved = check.expect_count(key).value_or(own);
    if (position == 0 || saved == own) continue;
    check.reject(key, core::text("an epoch that began with ", saved, " cannot continue with ", own));
    sizes_match = false;
  }
  if (!sizes_match || position == 0 || !seed.defined() || !epoch) return;
  const int64_t batches =
      source.batches_in_epoch({static_cast<uint64_t>(seed.item<int64_t>()), *epoch, position, peeks});
  if (position > batches)
    check.reject("position", core::text("the epoch has only ", batches, " batches, not ", position));
}

void LoaderBase::restore_state(const StateDict& state) {
  const auto number = [&](const char* key) {
    return state.contains(key) ? state.at(key).item<int64_t>() : 0;
  };
  progress_->cursor = {static_cast<uint64_t>(number("seed")), number("epoch"), number("position"),
                       number("peeks")};
  progress_->loop = nullptr;
}

}  // namespace eagre::data
