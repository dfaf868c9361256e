#include <algorithm>
#include <atomic>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using data::DataLoader;
using data::TensorDataset;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;

namespace {

using Batches = std::vector<Numbers>;

// Each example is its index plus noise, as if it were augmented.
struct Noisy {
  static int64_t size() { return 10; }
  std::pair<Tensor, int> get(int64_t index) const {
    if (calls != nullptr) ++*calls;
    if (index == broken) throw std::out_of_range("a broken example");
    return {index + rand({}) / 2, static_cast<int>(index)};
  }

  int64_t broken = -1;
  std::atomic<int>* calls = nullptr;
};

template <class Loader>
Batches epoch_of(Loader&& loader) {
  Batches batches;
  for (const auto& batch : loader) batches.push_back(numbers(std::get<0>(batch)));
  return batches;
}

template <class Loader>
Batches first_batches(Loader& loader, size_t count) {
  Batches batches;
  for (const auto& batch : loader) {
    batches.push_back(numbers(std::get<0>(batch)));
    if (batches.size() == count) break;
  }
  return batches;
}

auto shuffled(int64_t workers = 0) {
  return DataLoader(Noisy(), {.batch_size = 2, .shuffle = true, .num_workers = workers, .seed = 1});
}

}  // namespace

TEST_CASE("a loader serves batches in order, and may drop a short last one") {
  const TensorDataset dataset(arange(5), arange(10).view({5, 2}));
  CHECK(epoch_of(DataLoader(dataset, {.batch_size = 2})) == Batches{{0, 1}, {2, 3}, {4}});
  DataLoader whole(dataset, {.batch_size = 2, .drop_last = true});
  CHECK(whole.size() == 2);
  CHECK(epoch_of(whole) == Batches{{0, 1}, {2, 3}});
  CHECK(numbers(dataset.get(3)[1]) == Numbers{6, 7});
  CHECK(epoch_of(DataLoader(TensorDataset(zeros(0)), {.shuffle = true, .num_workers = 2})).empty());
}

TEST_CASE("shuffling visits each example once, in a new order each epoch that the seed decides") {
  const auto make = [](uint64_t seed) {
    manual_seed(seed);
    return DataLoader(TensorDataset(arange(50)), {.batch_size = 50, .shuffle = true});
  };
  auto loader = make(1);
  Numbers first = epoch_of(loader)[0];
  CHECK(first != epoch_of(loader)[0]);
  CHECK(first == epoch_of(make(1))[0]);
  CHECK(first != epoch_of(make(2))[0]);
  std::sort(first.begin(), first.end());
  CHECK(first == numbers(arange(50)));
}

TEST_CASE("examples are joined member by member, or by the user's function") {
  const auto [values, labels] = *DataLoader(Noisy(), {.batch_size = 3}).begin();
  CHECK(values.floor().to(kInt64).equal(labels));
  CHECK(labels.dtype() == kInt64);
  const auto [names, flags] =
      data::default_collate<std::tuple<std::string, bool>>({{"a", true}, {"b", false}});
  CHECK(names == std::vector<std::string>{"a", "b"});
  CHECK(flags.dtype() == kBool);

  struct Ragged {
    static int size() { return 2; }
    static Tensor get(int64_t index) { return ones(index + 1); }
  };
  DataLoader padded(Ragged(), {.batch_size = 2},
                    [](const std::vector<Tensor>& rows) { return data::pad_sequence(rows, true, -1); });
  CHECK(numbers(*padded.begin()) == Numbers{1, -1, 1, 1});
}

TEST_CASE("workers change neither the batches nor the shared random stream") {
  const RandomState before = get_rng_state();
  DataLoader plain(Noisy(), {.batch_size = 2, .shuffle = true, .seed = 5});
  DataLoader ahead(Noisy(), {.batch_size = 2, .shuffle = true, .num_workers = 3, .seed = 5});
  for (int epoch = 0; epoch < 3; ++epoch) CHECK(epoch_of(plain) == epoch_of(ahead));
  CHECK(get_rng_state() == before);
  DataLoader unshuffled(Noisy{});
  CHECK(epoch_of(unshuffled) != epoch_of(unshuffled));
}

TEST_CASE("an exception arrives at its own batch") {
  DataLoader loader(Noisy{.broken = 5}, {.batch_size = 2, .num_workers = GENERATE(0, 2)});
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(loader.epoch() == attempt);
    auto batch = loader.begin();
    CHECK_THROWS_AS(*++ ++batch, std::out_of_range);
    CHECK(batch == loader.end());
  }
}

TEST_CASE("leaving a loop stops its workers, and the next loop is a new epoch") {
  std::atomic<int> calls = 0;
  DataLoader loader(Noisy{.calls = &calls}, {.num_workers = 2, .prefetch_factor = 1});
  for ([[maybe_unused]] const auto& batch : loader) break;
  CHECK(calls <= 3);
  CHECK(epoch_of(loader).size() == 10);
  CHECK(loader.epoch() == 2);

  auto stale = loader.begin();
  ++stale;
  CHECK(epoch_of(loader).size() == 10);
  CHECK_THROWS_WITH(++stale, ContainsSubstring("another loop"));
}

TEST_CASE("an epoch that is left early is counted at once, however it is left") {
  const size_t steps = GENERATE(1, 3, 5);
  auto loader = shuffled(GENERATE(0, 2)), resumed = shuffled();
  for (int epoch = 1; epoch <= 3; ++epoch) {
    CHECK(first_batches(loader, steps) == first_batches(resumed, steps));
    CHECK(loader.epoch() == epoch);
    CHECK(loader.position() == 0);
    resumed = shuffled();
    resumed.load_state_dict(loader.state_dict());
  }
  const auto fail_in_loop = [&] {
    for ([[maybe_unused]] const auto& batch : loader) throw std::logic_error("mine");
  };
  CHECK_THROWS_WITH(fail_in_loop(), "mine");
  CHECK(loader.epoch() == 4);
}

TEST_CASE("peeking before, within and after loops changes neither their batches nor the count") {
  auto plain = shuffled(), peeked = shuffled(GENERATE(0, 2));
  for (int epoch = 0; epoch < 2; ++epoch) {
    const Batches expected = epoch_of(plain);
    const auto& [values, labels] = *peeked.begin();
    CHECK(numbers(values) == expected[0]);
    const auto kept = peeked.begin();
    CHECK(std::get<0>(*kept).size(0) == 2);
    CHECK(peeked.begin() != peeked.end());
    CHECK(peeked.epoch() == epoch);
    CHECK(peeked.position() == 0);

    Batches seen;
    for (const auto& batch : peeked) {
      seen.push_back(numbers(std::get<0>(batch)));
      auto resumed = shuffled();
      resumed.load_state_dict(peeked.state_dict());
      CHECK(std::get<0>(*resumed.begin()).equal(std::get<0>(*peeked.begin())));
      CHECK(epoch_of(resumed) == Batches(expected.begin() + std::ssize(seen), expected.end()));
    }
    CHECK(seen == expected);
  }
}

TEST_CASE("a program that only peeks gets new batches, and resumes with the same ones") {
  auto loader = shuffled(), resumed = shuffled();
  std::set<Numbers> seen;
  for (int step = 0; step < 20; ++step) {
    resumed.load_state_dict(loader.state_dict());
    const auto [values, labels] = *loader.begin();
    CHECK(std::get<0>(*resumed.begin()).equal(values));
    seen.insert(numbers(labels));
  }
  CHECK(seen.size() > 10);
  CHECK(loader.epoch() == 0);
}

TEST_CASE("an iterator that is advanced by hand loses no batch to a checkpoint, and may outlive its loader") {
  const Batches expected = epoch_of(shuffled());
  auto loader = shuffled(GENERATE(0, 2)), resumed = shuffled();
  auto batch = loader.begin();
  for (int done = 1; done < 5; ++done) {
    CHECK(numbers(std::get<0>(*batch)) == expected[done - 1]);
    ++batch;
    resumed.load_state_dict(loader.state_dict());
    CHECK(epoch_of(resumed) == Batches(expected.begin() + done, expected.end()));
  }
  auto orphan = shuffled().begin();
  CHECK(numbers(std::get<0>(*++orphan)) == expected[1]);
}

TEST_CASE("a loader resumes from any batch") {
  DataLoader loader(Noisy(), {.batch_size = 4, .shuffle = true});
  epoch_of(loader);
  Batches unbroken;
  std::vector<StateDict> states = {loader.state_dict()};
  for (const auto& [values, labels] : loader) {
    unbroken.push_back(numbers(values));
    states.push_back(loader.state_dict());
  }
  const Batches next_epoch = epoch_of(loader);
  for (int done = 0; done <= 3; ++done) {
    DataLoader resumed(Noisy(), {.batch_size = 4, .shuffle = true, .num_workers = done % 2});
    resumed.load_state_dict(states[done]);
    CHECK(epoch_of(resumed) == Batches(unbroken.begin() + done, unbroken.end()));
    CHECK(epoch_of(resumed) == next_epoch);
  }
  DataLoader other(Noisy(), {.batch_size = 5});
  CHECK_THROWS_WITH(other.load_state_dict(states[1]),
                    ContainsSubstring("began with 4 cannot continue with 5"));
  CHECK(other.load_state_dict(states[0]).empty());
}

TEST_CASE("a sampler decides the order, and a shard takes its part of each batch") {
  const TensorDataset dataset(arange(4));
  DataLoader weighted(dataset, {.batch_size = 2, .sampler = data::weighted_sampler(tensor({0, 0, 1, 0}), 3)});
  CHECK(weighted.size() == 2);
  CHECK(epoch_of(weighted) == Batches{{2, 2}, {2}});
  const auto all_but_first = [](IntArrayRef batch) { return batch.slice(1).vec(); };
  CHECK(epoch_of(DataLoader(dataset, {.batch_size = 3, .shard = all_but_first})) == Batches{{1, 2}, {}});
  CHECK(epoch_of(DataLoader(Noisy(), {.shard = all_but_first})) == Batches(10));
  CHECK_THROWS_WITH(epoch_of(DataLoader(dataset, {.sampler = [](int64_t size) { return Sizes{size}; }})),
                    ContainsSubstring("index 4"));
}

TEST_CASE("datasets and loaders refuse what does not fit") {
  CHECK_THROWS_WITH(TensorDataset(ones(2), ones(3)), ContainsSubstring("[2] and [3]"));
  CHECK_THROWS_WITH(DataLoader(Noisy(), {.batch_size = 0}), ContainsSubstring("batch_size"));
  CHECK_THROWS_WITH(data::pad_sequence({ones({1, 2}), ones({1, 3})}), ContainsSubstring("first dim"));
  CHECK_THROWS_WITH(data::default_collate<Tensor>({ones(1), ones(2)}),
                    ContainsSubstring("[1] and [2]; give the DataLoader a function"));
}
