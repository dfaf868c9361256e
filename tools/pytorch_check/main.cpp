// Eagre's side of scripts/check-pytorch. The two sides exchange tensors through files.
#include <chrono>
#include <eagre/eagre.hpp>
#include <filesystem>
#include <iostream>

#include "finetune_gpt2/gpt2.hpp"
#include "finetune_resnet18/resnet.hpp"
#include "pytorch_check/cases.hpp"
#include "pytorch_check/language.hpp"

namespace pytorch_check {
namespace {

using namespace eagre;

std::vector<Tensor> numbered(const StateDict& tensors, const std::string& prefix) {
  std::vector<Tensor> list;
  while (tensors.contains(prefix + std::to_string(list.size())))
    list.push_back(tensors.at(prefix + std::to_string(list.size())));
  return list;
}

void list_cases() {
  for (const Case& item : all_cases())
    std::cout << item.twin << '\t' << item.inputs << '\t' << item.call << '\n';
}

StateDict answer(const Case& item, const std::string& path) {
  const StateDict question = io::read_safetensors(path).tensors;
  const std::vector<Tensor> inputs = numbered(question, "input."), upstream = numbered(question, "upstream.");
  nn::ModuleBase& module = *item.module;
  module.zero_grad();
  module.to(upstream.at(0).dtype());
  module.train(question.at("training").item<bool>());
  io::load_weights(path, module, {.prefix = "state."});

  for (const Tensor& input : inputs) input.requires_grad_(input.is_floating_point());
  const std::vector<Tensor> outputs = item.forward(inputs);
  if (outputs.at(0).requires_grad()) autograd::backward(outputs, upstream);

  StateDict results;
  for (size_t i = 0; i < outputs.size(); ++i) results["output." + std::to_string(i)] = outputs[i];
  for (size_t i = 0; i < inputs.size(); ++i)
    results["input_gradient." + std::to_string(i)] = inputs[i].grad();
  for (const auto& [key, parameter] : module.named_parameters())
    results["gradient." + key] = parameter.grad();
  for (const auto& [key, value] : module.state_dict()) results["state." + key] = value;
  std::erase_if(results, [](const auto& entry) { return !entry.second.defined(); });
  return results;
}

// The name of a question begins with the number of its case.
void answer_all(const std::string& questions, const std::filesystem::path& answers) {
  const std::vector<Case> cases = all_cases();
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(questions)) {
    io::TensorFile file;
    try {
      file.tensors = answer(cases.at(std::stoul(path.filename())), path);
    } catch (const Error& error) {
      file.metadata["error"] = error.what();
    }
    io::write_safetensors(answers / path.filename(), file);
  }
}

// Takes a step on each batch, and adds the losses and the durations to `results`.
void train(const nn::ModuleBase& model, const StateDict& question,
           const std::function<Tensor(int64_t)>& loss_of_batch, StateDict& results) {
  optim::AdamW optimizer(model.parameters(), {.lr = question.at("lr").item<double>()});
  std::vector<double> losses, seconds;
  for (int64_t batch = 0; batch < question.at("inputs").size(0); ++batch) {
    const auto start = std::chrono::steady_clock::now();
    optimizer.zero_grad();
    const Tensor loss = loss_of_batch(batch);
    loss.backward();
    optimizer.step();
    losses.push_back(loss.item<double>());
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  results["losses"] = tensor(losses);
  results["seconds"] = tensor(seconds);
}

template <class Model>
Tensor logits_of(Model& model, const Tensor& input) {
  const NoGradGuard no_grad;
  model.eval();
  Tensor logits = model(input);
  model.train();
  return logits;
}

StateDict fine_tune(const std::string& name, const std::string& weights, const StateDict& question) {
  if (name == "llama") return fine_tune_llama(weights, question);
  const Tensor& inputs = question.at("inputs");
  StateDict results;
  if (name == "resnet18") {
    samples::ResNet18 model;
    io::load_weights(weights + "/model.safetensors", model);
    results["logits"] = logits_of(model, question.at("probe"));
    const Tensor& labels = question.at("labels");
    train(
        model, question, [&](int64_t i) { return cross_entropy_loss(model(inputs[i]), labels[i]); }, results);
  } else {
    samples::Gpt2 model(weights, question.at("dropout").item<double>());
    results["logits"] = logits_of(model, question.at("probe"));
    train(
        model, question, [&](int64_t i) { return model.loss(inputs[i]); }, results);
  }
  return results;
}

void copy_file(const std::string& from, const std::string& to) {
  if (from.ends_with(".safetensors")) return io::write_safetensors(to, io::read_safetensors(from));
  if (from.ends_with(".pt") || from.ends_with(".json") || std::filesystem::is_directory(from))
    return io::write_weights(to, io::read_weights(from));
  if (from.ends_with(".npy")) return io::write_npy(to, io::read_npy(from));
  if (from.ends_with(".npz")) return io::write_npz(to, io::read_npz(from));
  io::write_png(to, io::read_image(from, io::ImageMode::Unchanged, {.apply_exif_orientation = true}));
}

// It is large enough to be loaded in pieces.
struct TiedModel : nn::Module<TiedModel> {
  nn::Embedding table{5000, 1024};
  nn::Conv2d filter{32, 64, 3};
  nn::Linear head{1024, 5000};

  TiedModel() { head.weight = table.weight; }
  nn::Members members() override { return {{"table", table}, {"filter", filter}, {"head", head}}; }
};

void copy_through_module(const std::string& from, const std::string& prefix, const std::string& to) {
  const nn::SkipInitGuard skip_init;
  TiedModel model;
  io::load_weights(from, model, {.prefix = prefix});
  io::save_weights(to, model, {.tied_once = to.ends_with(".safetensors")});
}

void run(const std::vector<std::string>& words) {
  const auto is = [&](std::string_view command, size_t operands) {
    return words.size() == operands + 1 && words[0] == command;
  };
  if (is("list", 0)) return list_cases();
  if (is("modules", 2)) return answer_all(words[1], words[2]);
  if (is("copy", 2)) return copy_file(words[1], words[2]);
  if (is("tied", 3)) return copy_through_module(words[1], words[2], words[3]);
  if (is("tokens", 3)) return io::write_safetensors(words[3], {tokenize(words[1], words[2])});
  if (!is("resnet18", 3) && !is("gpt2", 3) && !is("llama", 3))
    throw Error(
        "expected list, modules QUESTIONS ANSWERS, copy FROM TO, tied FROM PREFIX TO, "
        "tokens FOLDER LIST ANSWER, or resnet18|gpt2|llama WEIGHTS QUESTION ANSWER");
  io::write_safetensors(words[3], {fine_tune(words[0], words[1], io::read_safetensors(words[2]).tensors)});
}

}  // namespace
}  // namespace pytorch_check

int main(int argc, char** argv) {
  try {
    pytorch_check::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
