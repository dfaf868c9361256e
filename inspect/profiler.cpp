#include "eagre/profiler.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <optional>
#include <span>
#include <system_error>

#include "core/environment.hpp"
#include "core/failure.hpp"
#include "core/plain_text.hpp"
#include "inspect/timeline.hpp"

namespace eagre {
namespace engine {

class Profile final : public core::SpanListener {
 public:
  explicit Profile(size_t most_slices) : timeline(start, most_slices) {}

  void on_span(const core::Activity& activity) override {
    if (activity.start < start) return;  // It was begun for another profiler.
    const std::scoped_lock lock(mutex);
    timeline.add(activity, totals.add(activity));
  }

  const int64_t start = core::nanoseconds_now();
  std::mutex mutex;
  std::optional<int64_t> end;
  Totals totals;
  Timeline timeline;
};

}  // namespace engine

namespace {

using core::fixed_text, core::text;

std::string rows_text(const std::string& noun, const std::vector<ProfileRow>& rows, size_t most,
                      double total) {
  if (rows.empty()) return "";
  std::vector<std::vector<std::string>> lines{{"calls", "ms", "share", "bytes", "GFLOP/s", noun}};
  for (const ProfileRow& row : std::span(rows).first(std::min(most, rows.size()))) {
    const bool has_rate = row.flops > 0 && row.seconds > 0;
    lines.push_back({text(row.calls), fixed_text(1e3 * row.seconds, 3),
                     fixed_text(total > 0 ? 100 * row.seconds / total : 0, 1) + "%",
                     core::bytes_text(row.bytes),
                     has_rate ? fixed_text(1e-9 * static_cast<double>(row.flops) / row.seconds, 1) : "-",
                     core::printable(row.name)});
    for (const std::string& implementation : row.implementations)
      lines.back().back() += " [" + implementation + "]";
  }
  const std::string rest = rows.size() > most ? text("  and ", rows.size() - most, " more\n") : "";
  return "\n" + core::table_text(lines) + rest;
}

void require_written(std::string_view op, const std::ofstream& file, const std::string& path) {
  if (!file) fail(op, path, ": cannot write it: ", std::generic_category().message(errno));
}

// Appending leaves an earlier trace whole until there is a new one.
std::string checked_path(std::string path) {
  if (!path.empty()) require_written("ProfileGuard", std::ofstream(path, std::ios::app), path);
  return path;
}

}  // namespace

Profiler::Profiler(ProfilerOptions options)
    : profile_(std::make_unique<engine::Profile>(options.max_trace_events)) {
  core::add_listener(*profile_);
}

Profiler::~Profiler() { stop(); }

void Profiler::stop() {
  core::remove_listener(*profile_);
  const std::scoped_lock lock(profile_->mutex);
  if (!profile_->end) profile_->end = core::nanoseconds_now();
}

std::vector<ProfileRow> Profiler::by_op() const {
  const std::scoped_lock lock(profile_->mutex);
  return profile_->totals.by_op();
}

std::vector<ProfileRow> Profiler::by_cell() const {
  const std::scoped_lock lock(profile_->mutex);
  return profile_->totals.by_cell();
}

std::string Profiler::table(size_t rows) const {
  const std::scoped_lock lock(profile_->mutex);
  const std::vector<ProfileRow> ops = profile_->totals.by_op();
  ProfileRow all;
  for (const ProfileRow& op : ops) {
    all.calls += op.calls;
    all.seconds += op.seconds;
  }
  const int64_t elapsed = profile_->end.value_or(core::nanoseconds_now()) - profile_->start;
  return text(core::counted(all.calls, "op"), " took ", fixed_text(1e3 * all.seconds, 3), " ms of the ",
              fixed_text(1e-6 * static_cast<double>(elapsed), 3), " ms profiled.",
              profile_->timeline.is_cut_short() ? " The trace holds only the first of them.\n" : "\n",
              rows_text("op", ops, rows, all.seconds),
              rows_text("cell", profile_->totals.by_cell(), rows, all.seconds));
}

void Profiler::write_trace(const std::string& path) const {
  std::ofstream file(path);
  require_written("write_trace", file, path);
  const std::scoped_lock lock(profile_->mutex);
  profile_->timeline.write(file);
  file.close();
  require_written("write_trace", file, path);
}

ProfileGuard::ProfileGuard(std::string trace_path)
    : trace_path_(checked_path(std::move(trace_path))),
      profiler_({.max_trace_events = trace_path_.empty() ? 0 : ProfilerOptions().max_trace_events}) {}

ProfileGuard::~ProfileGuard() {
  try {
    profiler_.stop();
    std::fputs(profiler_.table().c_str(), stderr);
    if (trace_path_.empty()) return;
    profiler_.write_trace(trace_path_);
    std::fprintf(stderr, "\nWrote the trace to %s\n", trace_path_.c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

namespace {

// Nothing can catch an exception this early, so a path that cannot be written costs only the trace.
std::unique_ptr<ProfileGuard> profile_from_environment() {
  std::string path = core::switch_setting("EAGRE_PROFILE");
  if (path.empty()) return nullptr;
  if (const size_t mark = path.find("%p"); mark != std::string::npos)
    path.replace(mark, 2, core::text(getpid()));
  try {
    return std::make_unique<ProfileGuard>(path == "1" ? "" : path);
  } catch (const Error& error) {
    std::fprintf(stderr, "EAGRE_PROFILE: %s\n", error.what());
    return std::make_unique<ProfileGuard>();
  }
}

// A static link takes this file even if the program names no profiler: see `cmake/Library.cmake`.
const std::unique_ptr<ProfileGuard> whole_program = profile_from_environment();

}  // namespace
}  // namespace eagre
