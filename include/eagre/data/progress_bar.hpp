#pragma once

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace eagre::data {

/// The options of `ProgressBar`.
struct ProgressOptions {
  std::string unit = "it";  ///< What is counted, as in "1200 images/s".
  int64_t initial = 0;      ///< How much was done before, in a resumed run.
  std::FILE* stream = stdout;
};

/// Shows how far a loop is, how fast it goes, and the means of its figures. On a terminal it redraws one
/// line. In a log file it writes only the last state of that line.
class ProgressBar {
 public:
  ProgressBar(std::string label, int64_t total, ProgressOptions options = {});
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { finish(); }

  /// Counts `count` more units, which gave these figures: `bar.advance(64, {{"loss", 0.3}})`.
  void advance(int64_t count = 1, std::initializer_list<std::pair<std::string_view, double>> figures = {});
  /// Writes the last state and ends the line. Later calls do nothing.
  void finish() noexcept;

 private:
  struct Mean {
    std::string name;
    double sum = 0, weight = 0;
  };

  void draw(double now) const noexcept;

  std::string label_;
  int64_t total_, done_;
  ProgressOptions options_;
  std::vector<Mean> means_;
  double started_, last_drawn_ = 0;
  bool is_terminal_, is_finished_ = false;
};

}  // namespace eagre::data
