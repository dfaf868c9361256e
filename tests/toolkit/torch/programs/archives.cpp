// Saving and loading, and reading what real libtorch saved.
#include "toolkit/torch/program.hpp"

namespace programs::archives {

nn::Sequential make_model() {
  return nn::Sequential(nn::Linear(nn::LinearOptions(3, 4).bias(false)), nn::BatchNorm1d(4), nn::ReLU(),
                        nn::GRUCell(4, 2));
}

void step(nn::Sequential& model, torch::optim::Optimizer& optimizer) {
  optimizer.zero_grad();
  model->forward(wave({5, 3})).square().sum().backward();
  optimizer.step();
}

void show(Run& run, const std::string& name, const nn::Sequential& model) {
  run.show(name, nn::utils::parameters_to_vector(model->parameters()));
  for (const Tensor& buffer : model->buffers()) run.show("  buffer", buffer);
}

void resume(Run& run) {
  nn::Sequential model = filled(make_model()), resumed = make_model();
  torch::optim::Adam optimizer(model->parameters(), torch::optim::AdamOptions(0.05).eps(0.01)),
      later(resumed->parameters());
  step(model, optimizer);
  torch::save(model, run.scratch("model.pt"));
  torch::save(optimizer, run.scratch("optimizer.pt"));
  torch::load(resumed, run.scratch("model.pt"), torch::kCPU);
  torch::load(later, run.scratch("optimizer.pt"));
  step(resumed, later);
  show(run, "resumed", resumed);

  nn::Sequential stored = make_model();
  torch::load(stored,
              run.from_libtorch("model.pt", [&](const std::string& path) { torch::save(model, path); }));
  show(run, "from libtorch", stored);
  nn::Linear other(3, 4);
  run.refusal("another model", [&] { torch::load(other, run.scratch("model.pt")); });
  run.refusal("a missing file", [&] { torch::load(stored, run.scratch("missing.pt")); });
}

void by_key(Run& run) {
  torch::serialize::OutputArchive output, weights;
  filled(nn::Linear(2, 2))->save(weights);
  output.write("model", weights);
  output.write("best", torch::tensor(0.5));
  const std::string real =
      run.from_libtorch("archive.pt", [&](const std::string& path) { output.save_to(path); });
  output.write("epoch", c10::IValue(int64_t{7}));
  output.write("note", c10::IValue("warm"));
  output.save_to(run.scratch("archive.pt"));

  torch::serialize::InputArchive input;
  for (const std::string& path : {real, run.scratch("archive.pt")}) {
    input.load_from(path);
    torch::serialize::InputArchive nested;
    input.read("model", nested);
    nn::Linear layer(2, 2);
    layer->load(nested);
    Tensor best, absent;
    input.read("best", best);
    run.show("by key", layer->weight * best);
    run.say(input.try_read("absent", absent), input.keys().size());
  }
  c10::IValue epoch, note;
  input.read("epoch", epoch);
  input.read("note", note);
  run.say(epoch.toInt(), note.toStringRef());
}

void pickles(Run& run) {
  c10::Dict<std::string, Tensor> weights;
  weights.insert("a.weight", wave({2, 3}).t());
  weights.insert("b", labels({3}, 5));
  const std::vector<char> bytes = torch::pickle_save(weights);
  for (const auto& entry : torch::pickle_load(bytes).toGenericDict())
    run.show(entry.key().toStringRef(), entry.value().toTensor());

  std::ifstream file(
      run.from_libtorch("pickle.pt",
                        [](const std::string& path) {
                          const std::vector<char> written = torch::pickle_save(wave({4}));
                          std::ofstream(path, std::ios::binary).write(written.data(), std::ssize(written));
                        }),
      std::ios::binary);
  run.show("pickled", torch::pickle_load({std::istreambuf_iterator<char>(file), {}}).toTensor());
}

void main(Run& run) {
  pickles(run);
  resume(run);
  by_key(run);
  std::stringstream stream;
  torch::save(wave({2, 3}).t().requires_grad_(), stream);
  Tensor tensor;
  torch::load(tensor, stream);
  run.show("from a stream", tensor);
  run.say(tensor.requires_grad());

  const std::vector<Tensor> list = {wave({3, 2}).t(), labels({3}, 5)};
  torch::save(list, run.scratch("list.pt"));
  for (const std::string& path :
       {run.scratch("list.pt"),
        run.from_libtorch("list.pt", [&](const std::string& to) { torch::save(list, to); })}) {
    std::vector<Tensor> loaded;
    torch::load(loaded, path);
    for (const Tensor& item : loaded) run.show("from a list", item);
  }
  Tensor lone;
  torch::load(lone,
              run.from_libtorch("tensor.pt", [&](const std::string& path) { torch::save(list[0], path); }));
  run.show("a lone tensor", lone);
}

const Register registered{"archives", main};

}  // namespace programs::archives
