#include "eagre/data/progress_bar.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cinttypes>

#include "core/failure.hpp"

namespace eagre::data {
namespace {

// As often as a reader can follow.
constexpr double kSecondsBetweenRedraws = 0.1;
constexpr int kBarWidth = 16;

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A line that wraps cannot be redrawn.
int usable_columns(std::FILE* terminal) {
  winsize size{};
  return ioctl(fileno(terminal), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

ProgressBar::ProgressBar(std::string label, int64_t total, ProgressOptions options)
    : label_(std::move(label)),
      total_(total),
      done_(options.initial),
      options_(std::move(options)),
      started_(seconds_now()),
      is_terminal_(options_.stream != nullptr && isatty(fileno(options_.stream)) != 0) {
  if (options_.stream == nullptr) fail("ProgressBar", "the stream is null");
}

void ProgressBar::advance(int64_t count, std::initializer_list<std::pair<std::string_view, double>> figures) {
  done_ += count;
  for (const auto& figure : figures) {
    auto mean = std::find_if(means_.begin(), means_.end(),
                             [&](const Mean& known) { return known.name == figure.first; });
    if (mean == means_.end()) mean = means_.insert(mean, {std::string(figure.first)});
    mean->sum += figure.second * static_cast<double>(count);
    mean->weight += static_cast<double>(count);
  }
  if (!is_terminal_ || is_finished_) return;
  if (const double now = seconds_now(); now - last_drawn_ >= kSecondsBetweenRedraws) draw(last_drawn_ = now);
}

void ProgressBar::finish() noexcept {
  if (!std::exchange(is_finished_, true)) draw(seconds_now());
}

// It allocates nothing, because the destructor calls it.
void ProgressBar::draw(double now) const noexcept {
  std::array<char, 512> line{};
  size_t length = 0;
  const auto append = [&](const char* format, auto... values) {
    const int written = std::snprintf(line.data() + length, line.size() - length, format, values...);
    length = std::min(length + static_cast<size_t>(std::max(written, 0)), line.size() - 1);
  };

  append("%s", label_.c_str());
  if (is_terminal_ && total_ > 0) {
    const int64_t filled = kBarWidth * done_ / total_;
    for (int i = 0; i < kBarWidth; ++i)
      append("%s%c%s", i == 0 ? " [" : "", i < filled ? '=' : ' ', i == kBarWidth - 1 ? "]" : "");
  }
  append("  %" PRId64 "/%" PRId64, done_, total_);
  for (const Mean& mean : means_) append("  %s %.4g", mean.name.c_str(), mean.sum / mean.weight);
  const double elapsed = now - started_;
  const double rate = elapsed > 0 ? static_cast<double>(done_ - options_.initial) / elapsed : 0;
  append("  %.*f %s/s  %.1f s", rate < 100 ? 1 : 0, rate, options_.unit.c_str(), elapsed);

  if (is_terminal_) {
    const int shown = is_finished_ ? static_cast<int>(length) : usable_columns(options_.stream);
    std::fprintf(options_.stream, "\r%.*s\033[K%s", shown, line.data(), is_finished_ ? "\n" : "");
  } else {
    std::fprintf(options_.stream, "%s\n", line.data());
  }
  std::fflush(options_.stream);
}

}  // namespace eagre::data
