#include "toolkit/distributed/agreement.hpp"

#include <algorithm>

#include "eagre/ops/creation.hpp"
#include "toolkit/distributed/failure.hpp"

namespace eagre::distributed {
namespace {

// The maximum of these over the ranks holds both the largest digest and the smallest.
Tensor digest_and_complement(const std::string& description) {
  const auto digest = static_cast<int64_t>(std::hash<std::string>()(description));
  return tensor(std::vector{digest, ~digest});
}

std::vector<std::string> gather_texts(std::string_view op, std::string own) {
  const auto length = static_cast<int64_t>(own.size());
  const std::vector<int64_t> lengths = gather_numbers(op, length);
  const Tensor joined =
      Transfer::all_gather(op, from_blob(own.data(), {length}, kUInt8).clone(), lengths).wait();
  const auto* next = static_cast<const char*>(joined.data_ptr());
  std::vector<std::string> texts;
  for (const int64_t size : lengths) {
    texts.emplace_back(next, next + size);
    next += size;
  }
  return texts;
}

std::string next_line(std::istream& lines) {
  std::string line;
  return std::getline(lines, line) ? line : "nothing more";
}

[[noreturn]] void report_difference(std::string_view op, const std::string& description) {
  const std::vector<std::string> all = gather_texts(op, description);
  const auto other = std::ranges::find_if(all, [&](const std::string& each) { return each != all[0]; });
  if (other == all.end()) refuse(op, "the ranks were built with different standard libraries");
  std::istringstream first(all[0]), second(*other);
  std::string expected, found;
  while (expected == found && (first || second)) {
    expected = next_line(first);
    found = next_line(second);
  }
  refuse(op, "the ranks differ: rank 0 has ", expected, " where rank ", other - all.begin(), " has ", found);
}

}  // namespace

Agreement::Agreement(std::string_view op, const std::string& details)
    : op_(op),
      description_(text("reached ", op, "\n", details)),
      digests_(Transfer::all_reduce(op, digest_and_complement(description_), MPI_MAX)) {}

bool Agreement::poll() {
  if (!is_reached_ && digests_.poll()) wait();
  return is_reached_;
}

void Agreement::wait() {
  const std::vector<int64_t> extremes = digests_.wait().to_vector<int64_t>();
  if (extremes[0] != ~extremes[1]) report_difference(op_, description_);
  is_reached_ = true;
}

void succeed_together(std::string_view op, const std::function<void()>& action) {
  std::string failure;
  try {
    action();
  } catch (const std::exception& error) {
    failure = text("rank ", job(op).rank, " failed: ", error.what());
  }
  for (const std::string& each : gather_texts(op, failure)) {
    if (!each.empty()) refuse(op, each);
  }
}

}  // namespace eagre::distributed
