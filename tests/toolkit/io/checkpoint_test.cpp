#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

// A run in which everything has state: batch statistics, dropout, shuffling, moments and a schedule.
struct Run {
  void train_until(int64_t last_step, const std::string& save_as = {}) {
    while (true) {
      for (const auto& [x, y] : loader) {
        optimizer.zero_grad();
        const Tensor loss = mse_loss(model(x), y);
        loss.backward();
        optimizer.step();
        last_loss = loss.item<double>();
        if (++step < last_step) continue;
        if (!save_as.empty()) checkpoint.save(save_as);
        return;
      }
      schedule.step();
    }
  }

  nn::Sequential model{nn::Linear(2, 4), nn::BatchNorm1d(4), nn::Dropout(0.25), nn::Linear(4, 1)};
  optim::Adam optimizer{model.parameters(), {.lr = 0.1}};
  optim::ExponentialLR schedule{optimizer, 0.5};
  data::DataLoader<std::array<Tensor, 2>> loader{
      data::TensorDataset(arange(24.0).sin().view({12, 2}), arange(12.0).view({12, 1})),
      {.batch_size = 4, .shuffle = true}};
  int64_t step = 0;
  double last_loss = 0;
  io::Checkpoint checkpoint{{"model", model},   {"optimizer", optimizer}, {"schedule", schedule},
                            {"loader", loader}, {"step", step},           {"last_loss", last_loss}};
};

std::string saved(const Run& run, const testing::TemporaryFolder& folder) {
  run.checkpoint.save(folder / "state");
  return testing::contents_of(folder / "state");
}

}  // namespace

TEST_CASE("a run that is resumed at any step ends in the same bytes") {
  const testing::TemporaryFolder folder;
  manual_seed(1);
  Run unbroken;
  unbroken.train_until(8);
  const std::string expected = saved(unbroken, folder);

  for (int64_t stop = 1; stop < 8; ++stop) {
    CAPTURE(stop);
    manual_seed(1);
    Run first;
    first.train_until(stop, folder / "stopped");
    manual_seed(2);
    Run second;
    second.train_until(2);
    second.checkpoint.load(folder / "stopped");
    second.train_until(8);
    CHECK((saved(second, folder) == expected));
  }
}

// Every release must load this file, so it is never written again. It is a `Run` after four steps from
// seed 1.
TEST_CASE("a checkpoint of format version 1 loads, and training goes on from it") {
  const std::string path = EAGRE_TEST_DATA "/io/checkpoint-v1.safetensors";
  Run run;
  run.checkpoint.load(path);
  const StateDict file = io::read_safetensors(path).tensors;
  for (const auto& [key, value] : run.model.state_dict()) CHECK(value.equal(file.at("model." + key)));
  CHECK(run.optimizer.state_dict().at("state.5.exp_avg").equal(file.at("optimizer.state.5.exp_avg")));
  CHECK(run.optimizer.lr() == 0.05);
  CHECK(run.schedule.last_epoch() == 1);
  CHECK(run.loader.position() == 1);
  CHECK(get_rng_state().seed == 1);
  run.train_until(7);
  CHECK(run.loader.epoch() == 3);
  CHECK(run.model[1].as<nn::BatchNorm1d>().num_batches_tracked.item<int>() == 7);
}

TEST_CASE("a checkpoint that does not fit is reported in full and changes nothing") {
  const testing::TemporaryFolder folder;
  Run source, target;
  source.train_until(4);
  source.checkpoint.save(folder / "bad");
  io::TensorFile file = io::read_safetensors(folder / "bad");
  file.tensors["model.3.bias"] = zeros(2);
  file.tensors.erase("optimizer.state.0.exp_avg");
  file.tensors["loader.position"] = tensor(9);
  file.tensors["critic.weight"] = zeros(1);
  io::write_safetensors(folder / "bad", file);

  randn(1);
  const std::string before = saved(target, folder);
  CHECK_THROWS_WITH(target.checkpoint.load(folder / "bad"),
                    ContainsSubstring(folder / "bad") &&
                        ContainsSubstring("model.3.bias: expected shape [1], got [2]") &&
                        ContainsSubstring("optimizer.state.0.exp_avg: missing") &&
                        ContainsSubstring("loader.position: the epoch has only 3") &&
                        ContainsSubstring("critic.weight: unexpected"));
  CHECK((saved(target, folder) == before));

  file.metadata["eagre_checkpoint_version"] = "3";
  io::write_safetensors(folder / "later", file);
  CHECK_THROWS_WITH(target.checkpoint.load(folder / "later"), ContainsSubstring("format version 3"));
  CHECK_THROWS_WITH(io::Checkpoint({{"a", target.model}, {"a", target.loader}}),
                    ContainsSubstring("a name of its own"));
}

TEST_CASE("a checkpoint holds plain numbers and tensors") {
  const testing::TemporaryFolder folder;
  const std::string path = folder / "run.safetensors";
  int step = 7;
  float best = 0.1F;
  Tensor replay = zeros(3);
  const io::Checkpoint checkpoint{{"step", step}, {"best", best}, {"replay", replay}};
  replay = arange(3, kFloat32);
  checkpoint.save(path);

  step = 0;
  best = 0;
  replay = zeros(4);
  CHECK_THROWS_WITH(checkpoint.load(path), ContainsSubstring("replay.value: expected shape [4], got [3]"));
  replay = Tensor();
  CHECK_THROWS_WITH(checkpoint.load(path), ContainsSubstring("give it its shape"));
  replay = zeros(1).expand(3);
  CHECK_THROWS_WITH(checkpoint.load(path), ContainsSubstring("share memory"));
  CHECK(step == 0);

  int64_t tokens = int64_t{1} << 40U;
  io::Checkpoint{{"count", tokens}}.save(folder / "count.safetensors");
  const io::Checkpoint narrower{{"count", step}};
  CHECK_THROWS_WITH(narrower.load(folder / "count.safetensors"), ContainsSubstring("does not fit int32"));

  replay = zeros(3, requires_grad());
  const Tensor alias = replay;
  checkpoint.load(path);
  CHECK(step == 7);
  CHECK(best == 0.1F);
  CHECK(equal(alias, arange(3, kFloat32)));
}

TEST_CASE("weights load from their own file, from a checkpoint, and in part") {
  const testing::TemporaryFolder folder;
  Run source;
  source.train_until(1);
  io::save_weights(folder / "weights", source.model);
  source.checkpoint.save(folder / "run");
  CHECK(io::read_safetensors(folder / "weights").tensors.contains("1.running_var"));

  for (const auto& [name, prefix] : {std::pair{"weights", ""}, {"run", "model."}}) {
    Run target;
    target.model.to(kFloat64);
    CHECK(io::load_weights(folder / name, target.model, {.prefix = prefix}).empty());
    for (const auto& [key, value] : target.model.state_dict())
      CHECK(testing::numbers(value) == testing::numbers(source.model.state_view().at(key)));
  }

  nn::Sequential shorter(nn::Linear(2, 4));
  CHECK_THROWS_WITH(io::load_weights(folder / "weights", shorter), ContainsSubstring("3.weight: unexpected"));
  CHECK(io::load_weights(folder / "weights", shorter, {.strict = false}).unexpected_keys.size() == 7);
  CHECK(shorter.parameters()[0].equal(source.model.parameters()[0]));
  CHECK_THROWS_WITH(io::load_weights(folder / "run", shorter), ContainsSubstring("is a checkpoint"));
  CHECK_THROWS_WITH(source.checkpoint.load(folder / "weights"), ContainsSubstring("use load_weights"));
}

TEST_CASE("no damage to a checkpoint changes what is loaded") {
  const testing::TemporaryFolder folder;
  Tensor first = tensor({1.0, 2.0}), second = tensor({3.0, 4.0});
  const io::Checkpoint checkpoint{{"a", first}, {"b", second}};
  checkpoint.save(folder / "sound");
  const std::string sound = testing::contents_of(folder / "sound");
  for (size_t at = 0; at < sound.size(); ++at) {
    CAPTURE(at);
    std::string bytes = sound;
    bytes[at] ^= 1;
    REQUIRE_THROWS_AS(checkpoint.load(folder.write("damaged", bytes)), Error);
  }
  CHECK_THROWS_WITH(io::read_safetensors(folder / "damaged"), ContainsSubstring("checksum is wrong"));
  CHECK(testing::numbers(cat({first, second})) == testing::Numbers{1, 2, 3, 4});
}

TEST_CASE("a part that fails while it is restored undoes the others") {
  struct Fragile : Stateful {
    StateDict state_view() const override { return {{"value", tensor(value)}}; }
    void restore_state(const StateDict& state) override {
      value = state.at("value").item<int>();
      if (value == 1) throw std::bad_alloc();
    }
    int value = 1;
  } fragile;
  const testing::TemporaryFolder folder;
  const auto with_fragile = [&](Run& run) {
    return io::Checkpoint{{"model", run.model},
                          {"optimizer", run.optimizer},
                          {"loader", run.loader},
                          {"step", run.step},
                          {"fragile", fragile}};
  };
  Run source, target;
  source.train_until(4);
  with_fragile(source).save(folder / "run");
  fragile.value = 0;
  const std::string before = saved(target, folder);
  CHECK_THROWS_WITH(with_fragile(target).load(folder / "run"),
                    ContainsSubstring(folder / "run: out of memory"));
  CHECK((saved(target, folder) == before));
  CHECK_THROWS(fragile.load_state_dict({{"value", tensor(1)}}));
  CHECK(fragile.value == 0);
}

TEST_CASE("a checkpoint can hold only what is trained") {
  const testing::TemporaryFolder folder;
  Run source, target;
  source.model[0].as<nn::Linear>().requires_grad_(false);
  source.train_until(1);
  io::Checkpoint{{"model", source.model, {.only_trained = true}}}.save(folder / "run");
  const StateDict file = io::read_weights(folder / "run");
  CHECK((!file.contains("model.0.weight") && file.contains("model.1.running_mean")));

  const io::Checkpoint checkpoint{{"model", target.model, {.only_trained = true}}};
  CHECK_THROWS_WITH(checkpoint.load(folder / "run"), ContainsSubstring("model.0.weight: missing"));
  target.model[0].as<nn::Linear>().requires_grad_(false);
  checkpoint.load(folder / "run");
  CHECK(target.model.state_dict().at("3.weight").equal(file.at("model.3.weight")));
}

TEST_CASE("loading a few small tensors does not copy the frozen ones") {
  struct Adapted : nn::Module<Adapted> {
    nn::Members members() override { return {{"frozen", frozen}, {"trained", trained}}; }
    void restore_state(const StateDict& state) override {
      bytes_while_loading = stats().live_bytes;
      nn::ModuleBase::restore_state(state);
    }
    nn::Parameter frozen{zeros({5000, 1024}), /*trainable=*/false}, trained{ones(2)};
    int64_t bytes_while_loading = 0;
  } model;
  const testing::TemporaryFolder folder;
  const io::Checkpoint checkpoint{{"model", model, {.only_trained = true}}};
  checkpoint.save(folder / "run");
  nn::init::zeros_(model.trained);
  const int64_t bytes_before = stats().live_bytes;
  checkpoint.load(folder / "run");
  CHECK(testing::numbers(model.trained) == testing::Numbers{1, 1});
  CHECK(model.bytes_while_loading - bytes_before < model.frozen.numel());
}
