#include "common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "common/metrics.hpp"
#include "eagre/runtime.hpp"

namespace samples {
namespace {

CLI::Validator positive() {
  const auto fault = [](const std::string& text) {
    return std::strtod(text.c_str(), nullptr) > 0 ? "" : "expected a positive number, got " + text;
  };
  return {fault, ""};
}

void add(CLI::App& app, const Option& option) {
  const auto add_typed = [&]<class T>(T* value) {
    if constexpr (std::is_same_v<T, bool>) {
      app.add_flag(option.name, *value, option.help);
    } else {
      CLI::Option* const added = app.add_option(option.name, *value, option.help);
      if (*value != T()) added->capture_default_str();
      if (std::is_same_v<T, int64_t>) added->check(positive());
    }
  };
  std::visit(add_typed, option.value);
}

}  // namespace

int run(int argc, char** argv, const std::string& description, const std::vector<Option>& options,
        const std::function<void()>& body) {
  CLI::App app(description);
  for (const Option& option : options) add(app, option);
  uint64_t seed = 0;
  int threads = 0;
  std::string log;
  app.add_option("--seed", seed, "Where the random numbers start")->capture_default_str();
  app.add_option("--threads", threads, "How many threads to use; all cores by default")->check(positive());
  app.add_option("--log", log, "Write metrics for TensorBoard to this folder");
  try {
    app.parse(argc, argv);
    eagre::manual_seed(seed);
    if (threads > 0) eagre::set_num_threads(threads);
    if (!log.empty()) start_log(log);
    // Progress reaches a log file as it happens.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    body();
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

}  // namespace samples
