// The expressions of a chat template.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>

namespace samples {

/// The value of the expression in `words`. What Jinja calls undefined is a discarded value.
nlohmann::json evaluate(std::span<const std::string> words, const nlohmann::json& variables);

bool is_true(const nlohmann::json& value);
std::string text_of(const nlohmann::json& value);

/// Fails because a template uses `what`.
[[noreturn]] void refuse_in_template(const std::string& what);

}  // namespace samples
