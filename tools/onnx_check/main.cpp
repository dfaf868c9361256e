// Eagre's side of `scripts/check-pytorch onnx`: it exports each case, and gives its own outputs.
#include <eagre/eagre.hpp>
#include <eagre/onnx.hpp>
#include <filesystem>
#include <iostream>

#include "finetune_resnet18/resnet.hpp"
#include "onnx_check/cases.hpp"

namespace pytorch_check {
namespace {

using namespace eagre;

std::vector<Case> cases() {
  std::vector<Case> all = all_cases();
  for (Case& item : export_cases()) all.push_back(std::move(item));
  return all;
}

// A question has "input.BATCH.NUMBER" for several batches, of which the first is the example, and the
// "batch_dims", with -1 for an input that has none.
StateDict answer(const Case& item, const StateDict& question, const std::string& path) {
  std::map<char, std::vector<Tensor>> batches;
  for (const auto& [key, value] : question) {
    if (key.starts_with("input.")) batches[key[key.find('.') + 1]].push_back(value);
  }
  const NoGradGuard no_grad;
  nn::ModuleBase& module = *item.module;
  // Weights that start as zeros or ones would hide a mistake.
  for (const auto& [key, value] : module.state_view()) {
    if (value.is_floating_point()) value.add_(0.3 * rand(value.sizes()) - 0.15);
  }
  onnx::SaveOptions options{.module = module};
  for (const int64_t dim : question.at("batch_dims").to_vector<int64_t>())
    options.batch_dims.push_back(dim < 0 ? std::nullopt : std::optional(dim));
  onnx::save(path, item.forward, batches.at('0'), options);

  module.eval();
  StateDict results;
  for (const auto& [key, parameter] : module.named_parameters()) results["parameter." + key] = parameter;
  for (const auto& [batch, inputs] : batches) {
    const std::vector<Tensor> outputs = item.forward(inputs);
    for (size_t i = 0; i < outputs.size(); ++i)
      results[std::string("output.") + batch + "." + std::to_string(i)] = outputs[i];
  }
  return results;
}

// A question is named by the number of its case.
void answer_all(const std::string& questions, const std::filesystem::path& answers) {
  const std::vector<Case> all = cases();
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(questions)) {
    const size_t number = std::stoul(path.filename());
    manual_seed(number);
    io::TensorFile file;
    try {
      file.tensors = answer(all.at(number), io::read_safetensors(path).tensors,
                            answers / path.filename().replace_extension("onnx"));
    } catch (const Error& error) {
      file.metadata["error"] = error.what();
    }
    io::write_safetensors(answers / path.filename(), file);
  }
}

void run(const std::vector<std::string>& words) {
  manual_seed(0);
  if (words.size() == 3 && words[0] == "export") return answer_all(words[1], words[2]);
  // Untrained weights serve the sample as well as the published ones, and need no download.
  if (words.size() == 2 && words[0] == "resnet18") return io::save_weights(words[1], samples::ResNet18());
  if (words.size() != 1 || words[0] != "list")
    throw Error("expected list, export QUESTIONS ANSWERS, or resnet18 WEIGHTS");
  for (const Case& item : cases()) std::cout << item.twin << '\t' << item.inputs << '\t' << item.call << '\n';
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
