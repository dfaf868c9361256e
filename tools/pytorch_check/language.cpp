#include "pytorch_check/language.hpp"

#include <chrono>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "eagre/optim/first_order.hpp"
#include "language/llama.hpp"

namespace pytorch_check {
namespace {

using namespace eagre;
using namespace samples;

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

StateDict fine_tune_llama(const std::string& folder, const StateDict& question) {
  const Llama model(LlamaConfig(Json::read(folder + "/config.json")), folder,
                    {.lora = {.alpha = 16}, .widens = question.at("widens").item<bool>()});
  for (const auto& [key, value] : model.adapter()) value.copy_(question.at(key));
  StateDict results;
  {
    const NoGradGuard no_grad;
    results["logits"] = model.logits(model(question.at("probe")));
  }
  const Ids prompt = question.at("probe")[0].to_vector<int64_t>();
  const auto count = question.at("count").item<int64_t>();
  // The first token pays for the prompt, and is taken off. A cold call would take off too much.
  model.generate(prompt, 2);
  const double first = seconds_of([&] { model.generate(prompt, 1); });
  const double all = seconds_of([&] { results["written"] = tensor(model.generate(prompt, count)); });
  results["token_seconds"] = scalar_tensor((all - first) / static_cast<double>(count - 1));

  optim::AdamW optimizer(model.parameters(), {.lr = question.at("lr").item<double>(), .weight_decay = 0});
  std::vector<double> losses, seconds;
  for (const Tensor& batch : question.at("inputs").unbind()) {
    seconds.push_back(seconds_of([&] {
      const Tensor labels = batch.slice(1, 1);
      const Tensor loss = model.total_loss(batch.slice(1, 0, -1), labels) / labels.numel();
      loss.backward();
      optimizer.step();
      optimizer.zero_grad();
      losses.push_back(loss.item<double>());
    }));
  }
  results["losses"] = tensor(losses, kFloat32);
  results["seconds"] = tensor(seconds);
  return results;
}

StateDict tokenize(const std::string& folder, const std::string& list) {
  const Dialect dialect(folder);
  StateDict results;
  Json::read(list).for_each([&](const Json& item) {
    std::vector<Message> messages;
    for (size_t i = 0; item.is_list() && i < item.size(); ++i)
      messages.push_back({item.at(i)["role"].text(""), item.at(i)["content"].text("")});
    const Ids ids = messages.empty() ? dialect.tokenizer.closed(dialect.begin(item.text("")))
                                     : dialect.converse(messages, messages.back().role == "user");
    results.emplace(std::to_string(results.size()), tensor(ids));
  });
  return results;
}

}  // namespace pytorch_check
