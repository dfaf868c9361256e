// Where the time goes, by op and by cell. `EAGRE_PROFILE=trace.json` profiles a whole program unchanged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace eagre {

namespace engine {
class Profile;
}

/// The totals of one op or one cell. Names from backward passes begin with "Gradients/".
struct ProfileRow {
  std::string name;
  int64_t calls = 0;
  double seconds = 0;
  int64_t bytes = 0;  ///< The sizes of the tensors that were read and written.
  int64_t flops = 0;  ///< Counted for products, convolutions and attention.
  /// The kernels that ran a product or a convolution, such as "onednn:jit:avx2" or "eagre:tiles".
  std::vector<std::string> implementations;
};

/// The options of `Profiler`.
struct ProfilerOptions {
  /// The trace keeps the first so many slices, at 56 bytes each. The totals count all of them.
  size_t max_trace_events = 1'000'000;
};

/// Times the ops of every thread, from its construction until `stop` or its destruction.
class Profiler {
 public:
  explicit Profiler(ProfilerOptions options = {});
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// Later calls do nothing.
  void stop();

  /// The slowest first.
  std::vector<ProfileRow> by_op() const;
  /// The slowest first. A cell has the totals of its ops, those of the cells inside it included.
  std::vector<ProfileRow> by_cell() const;
  /// The first `rows` of both, as text.
  std::string table(size_t rows = 20) const;
  /// Writes JSON for Perfetto or chrome://tracing, with one lane for each thread.
  void write_trace(const std::string& path) const;

 private:
  std::unique_ptr<engine::Profile> profile_;
};

/// Profiles the rest of the enclosing block. At its end, prints the table to standard error and writes the
/// trace, if there is a path. A path that cannot be written is refused at once.
class ProfileGuard {
 public:
  explicit ProfileGuard(std::string trace_path = {});
  ProfileGuard(const ProfileGuard&) = delete;
  ProfileGuard& operator=(const ProfileGuard&) = delete;
  ~ProfileGuard();

 private:
  std::string trace_path_;
  Profiler profiler_;
};

}  // namespace eagre
