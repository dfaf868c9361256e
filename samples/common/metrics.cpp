#include "common/metrics.hpp"

#include <filesystem>
#include <map>

#include "eagre/error.hpp"
#include "eagre/io/summary_writer.hpp"

namespace samples {
namespace {

struct Log {
  // Null without a folder.
  eagre::io::SummaryWriter* writer() {
    if (!opened && !folder.empty()) opened.emplace(folder);
    return opened ? &*opened : nullptr;
  }

  std::string folder;
  std::optional<eagre::io::SummaryWriter> opened;
  std::map<std::string, int64_t> last_steps;
};

Log& the_log() {
  static Log log;
  return log;
}

}  // namespace

void start_log(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw eagre::Error("--log: " + folder + ": cannot make this folder: " + error.message());
  the_log().folder = folder;
}

void log_scalar(const std::string& tag, double value, std::optional<int64_t> step) {
  if (auto* writer = the_log().writer()) {
    int64_t& last = the_log().last_steps[tag];
    last = step.value_or(last + 1);
    writer->add_scalar(tag, value, last);
  }
}

void log_image(const std::string& tag, const eagre::Tensor& image, int64_t step) {
  if (auto* writer = the_log().writer()) writer->add_image(tag, image, step);
}

void log_parameters(const eagre::nn::ModuleBase& model, int64_t step) {
  if (auto* writer = the_log().writer()) {
    for (const auto& [name, parameter] : model.named_parameters())
      writer->add_histogram("parameters/" + name, parameter, step);
  }
}

}  // namespace samples
