// The language model and the tokeniser of the samples.
#pragma once

#include <string>

#include "eagre/state_dict.hpp"

namespace pytorch_check {

/// Logits, greedy tokens, and the losses of some steps of LoRA, with the time that they took.
eagre::StateDict fine_tune_llama(const std::string& folder, const eagre::StateDict& question);

/// The ids of each text or conversation in a JSON list, by its position.
eagre::StateDict tokenize(const std::string& folder, const std::string& list);

}  // namespace pytorch_check
