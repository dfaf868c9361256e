// Checkpoints, and the failures that they are kept for.
#include <csignal>
#include <thread>

#include "toolkit/distributed/launch.hpp"

using namespace eagre;
using distributed::rank;
using testing::check_passes;

namespace {

constexpr int64_t kSteps = 6, kSavedStep = 4;

// Three batches make an epoch, so the saved step is in the middle of one.
struct Training {
  explicit Training(double dropout) : model(nn::Linear(3, 8), nn::Dropout(dropout), nn::Linear(8, 1)) {
    model.to(kFloat64);
  }

  void train_until(int64_t last_step) {
    while (true) {
      for (const auto& [x] : loader) {
        optimizer.zero_grad();
        // Ranks draw different amounts of random numbers.
        if (rank() == 1) rand(1);
        parallel.backward((model(x) - 1).square().mean(), x.size(0));
        optimizer.step();
        if (++step == kSavedStep) distributed::save_checkpoint("checkpoint", checkpoint);
        if (step == last_step) return;
      }
    }
  }

  nn::Sequential model;
  distributed::DataParallel parallel{model};
  optim::Adam optimizer{model.parameters(), {.lr = 0.1}};
  data::DataLoader<std::array<Tensor, 1>> loader{
      data::TensorDataset(arange(42, kFloat64).sin().view({14, 3})),
      distributed::sharded({.batch_size = 5, .shuffle = true})};
  int64_t step = 0;
  io::Checkpoint checkpoint{{"model", model}, {"optimizer", optimizer}, {"loader", loader}, {"step", step}};
};

// Rank 1 meets its fate in the middle of a backward pass, after a checkpoint.
void train_until_fate(const std::function<void()>& fate) {
  distributed::run([&] {
    Training training(0);
    training.train_until(kSavedStep);
    if (rank() == 1)
      training.model.parameters()[0].register_hook([&](const Tensor& /*gradient*/) { fate(); });
    training.train_until(kSteps);
  });
}

}  // namespace

TEST_CASE("a checkpoint of two ranks is resumed by three and by one") {
  const testing::TemporaryFolder folder;
  check_passes(2, "train unbroken", folder);
  check_passes(3, "resume", folder);
  check_passes(1, "resume", folder);
}

TEST_CASE("train unbroken", "[.]") {
  distributed::run([] {
    Training training(0);
    training.train_until(kSteps);
    for (const Tensor& parameter : training.model.parameters()) CHECK(testing::is_same_everywhere(parameter));
    if (rank() == 0) io::save_weights("unbroken", training.model);
  });
}

TEST_CASE("resume", "[.]") {
  distributed::run([] {
    Training training(0);
    distributed::load_checkpoint("checkpoint", training.checkpoint);
    CHECK(training.step == kSavedStep);
    training.train_until(kSteps);
    for (const auto& [name, expected] : io::read_safetensors("unbroken").tensors)
      CHECK(training.model.state_view().at(name).allclose(expected, 1e-10, 1e-10));
  });
}

TEST_CASE("the same number of ranks resumes bit for bit, dropout included", "[.][ranks]") {
  distributed::run([] {
    Training unbroken(0.5);
    unbroken.train_until(kSteps);
    manual_seed(77);
    Training resumed(0.5);
    distributed::load_checkpoint("checkpoint", resumed.checkpoint);
    resumed.train_until(kSteps);
    for (const auto& [name, expected] : unbroken.model.state_view())
      CHECK(resumed.model.state_view().at(name).equal(expected));
  });
}

TEST_CASE("a checkpoint that fails on one rank fails on all", "[.][ranks]") {
  distributed::run([] {
    int64_t number = rank();
    const io::Checkpoint checkpoint{{"number", number}};
    CHECK_THROWS_WITH(distributed::save_checkpoint("absent/file", checkpoint),
                      ContainsSubstring("rank 0 failed") && ContainsSubstring("absent/file"));
    CHECK_THROWS_WITH(distributed::load_checkpoint("absent/file", checkpoint),
                      ContainsSubstring("absent/file"));
    const std::string own_path = "copy" + std::to_string(rank());
    checkpoint.save(own_path);
    CHECK_THROWS_WITH(distributed::load_checkpoint(own_path, checkpoint), ContainsSubstring("checksum"));
  });
}

TEST_CASE("a rank that fails ends the job with a message, and the checkpoint stays whole") {
  const std::pair<std::string, std::string> cases[] = {
      {"a rank throws", "error on rank 1 of 2: the disk is on fire"},
      {"a rank exits", "error on rank 1 of 2: the program exited in the middle of the job"},
      {"a rank is killed", "signal 9"},
      {"a rank stalls", "error on rank 0 of 2: DataParallel: waited 0.1 s"},
      {"a rank hides its failure", "an earlier exchange failed half-way"},
      {"a rank returns early", "rank 1 has reached the end of distributed::run"}};
  for (const auto& [name, message] : cases) {
    INFO(name);
    const testing::TemporaryFolder folder;
    const testing::Outcome outcome = testing::launch(2, name, folder);
    CHECK(outcome.status != 0);
    CHECK_THAT(outcome.output, ContainsSubstring(message));
    CHECK(io::read_safetensors(folder / "checkpoint").tensors.at("step.value").item<int64_t>() == kSavedStep);
  }
}

TEST_CASE("a process that a foreign launcher started does not train alone") {
  const testing::Outcome outcome = testing::launch(1, "one of two processes");
  CHECK(outcome.status != 0);
  CHECK_THAT(outcome.output, ContainsSubstring("2 processes were started, but MPI sees only one"));
}

TEST_CASE("one of two processes", "[.]") {
  distributed::run([] { setenv("OMPI_COMM_WORLD_SIZE", "2", 1); });
  distributed::run([] {});
}

TEST_CASE("a rank throws", "[.]") {
  train_until_fate([] { throw std::runtime_error("the disk is on fire"); });
}

TEST_CASE("a rank exits", "[.]") {
  train_until_fate([] { std::exit(0); });
}

TEST_CASE("a rank is killed", "[.]") {
  train_until_fate([] { std::raise(SIGKILL); });
}

TEST_CASE("a rank stalls", "[.]") {
  distributed::run([] { Training(0).train_until(kSavedStep); });
  const auto body = [] {
    nn::Linear model(1, 1);
    if (rank() == 1) std::this_thread::sleep_for(std::chrono::hours(1));
    const distributed::DataParallel parallel(model);
  };
  distributed::run(body, {.timeout_seconds = 0.1});
}

TEST_CASE("a rank hides its failure", "[.]") {
  distributed::run([] {
    Training training(0);
    training.train_until(kSavedStep);
    if (rank() == 1) {
      HookHandle hook = training.model.parameters()[0].register_hook(
          [](const Tensor& /*gradient*/) -> void { throw Error("a passing fault"); });
      CHECK_THROWS(training.train_until(kSteps));
      hook.remove();
    }
    training.train_until(kSteps);
  });
}

TEST_CASE("a rank returns early", "[.]") {
  distributed::run([] { Training(0).train_until(rank() == 1 ? kSavedStep : kSteps); });
}
