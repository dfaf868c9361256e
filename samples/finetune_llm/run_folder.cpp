#include "finetune_llm/run_folder.hpp"

#include <dirent.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "eagre/io/safetensors.hpp"

using namespace eagre;
namespace fs = std::filesystem;

namespace {

bool is_taken(const std::string& path) { return fs::exists(fs::symlink_status(path)); }

}  // namespace

std::string exactly(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

void Adapter::restore_state(const StateDict& state) {
  for (const auto& [key, tensor] : tensors) tensor.copy_(state.at(key));
}

RunFolder::RunFolder(const std::string& path, const std::string& model, bool resumes)
    : path_(path), model_(fs::canonical(model)) {
  if (resumes && !is_taken(checkpoint())) throw Error("--resume: there is no " + checkpoint());
  if (fs::exists(path) && !fs::is_directory(path)) throw Error("--save: " + path + " is not a folder");
  // transformers would add the adapter whenever it loads that model.
  if (is_taken(path + "/config.json"))
    throw Error("--save: " + path + " holds a model; choose another folder");
  fs::create_directories(path);
  DIR* const folder = access(path.c_str(), W_OK) == 0 ? opendir(path.c_str()) : nullptr;
  if (folder == nullptr) throw Error("--save: cannot write to " + path);
  lock_.reset(folder, closedir);
  if (flock(dirfd(folder), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("--save: another run is using " + path);
  for (const std::string& file : {checkpoint(), weights(), settings()}) {
    if (resumes || !is_taken(file)) continue;
    throw Error(file + " exists; " + (file == checkpoint() ? "go on with --resume, or " : "") +
                "choose another folder with --save");
  }
}

void RunFolder::require_same_run(const std::string& recipe) const {
  const io::TensorMap saved = io::read_safetensors(checkpoint()).tensors;
  if (!saved.contains("recipe.value")) throw Error(checkpoint() + " is not a checkpoint of this program");
  const std::vector<uint8_t> bytes = saved.at("recipe.value").to_vector<uint8_t>();
  std::istringstream earlier(std::string(bytes.begin(), bytes.end())), present(recipe);
  std::string changes;
  for (std::string before, now; std::getline(earlier, before) && std::getline(present, now);) {
    if (before != now) changes.append("\n  it had ").append(before).append(", and this has ").append(now);
  }
  if (!changes.empty()) throw Error("--resume: " + checkpoint() + " is from another run:" + changes);
  if (is_taken(weights()) && io::read_safetensors(weights()).metadata["recipe"] != recipe)
    throw Error(weights() + " is not from this run, which would overwrite it; move it away");
}

void RunFolder::save(const Adapter& adapter, const samples::LlamaOptions& options,
                     const std::string& recipe) const {
  io::write_safetensors(weights(), {adapter.tensors, {{"format", "pt"}, {"recipe", recipe}}});
  // The settings of a run never change, but the user may have edited the path of the model.
  if (is_taken(settings())) return;
  std::string targets;
  for (const std::string& target : options.targets)
    targets += (targets.empty() ? "" : ", ") + samples::Json::quote(target);
  const std::string draft = path_ + "/.adapter_config.tmp";
  std::ofstream file(draft);
  file << "{\n  \"peft_type\": \"LORA\",\n  \"task_type\": \"CAUSAL_LM\""
       << ",\n  \"base_model_name_or_path\": " << samples::Json::quote(model_)
       << ",\n  \"r\": " << options.lora.rank << ",\n  \"lora_alpha\": " << exactly(options.lora.alpha)
       << ",\n  \"lora_dropout\": " << exactly(options.lora.dropout) << ",\n  \"target_modules\": ["
       << targets << "],\n  \"bias\": \"none\"\n}\n";
  file.close();
  if (!file) throw Error("cannot write " + settings());
  fs::rename(draft, settings());
}
