// Names the op that made a tensor, in libtorch's manner.
#include <cctype>

#include "engine/record/recorder.hpp"

namespace eagre {
namespace {

std::string camel_case(std::string_view words) {
  std::string joined;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool starts_word = i == 0 || words[i - 1] == '_';
    if (words[i] != '_') joined += starts_word ? static_cast<char>(std::toupper(words[i])) : words[i];
  }
  return joined;
}

}  // namespace

std::shared_ptr<GradFn> Tensor::grad_fn() const {
  if (is_leaf()) return nullptr;
  const auto& record = static_cast<const engine::Record&>(*engine::origin_of(*this));
  const std::string_view op = record.signature().primitive->name();
  // All custom ops share one primitive, and each is recorded in a cell of its own name.
  const bool is_custom = op == "custom_op" && record.scope() != nullptr;
  return std::make_shared<GradFn>(is_custom ? record.scope()->name : camel_case(op) + "Backward0");
}

}  // namespace eagre
