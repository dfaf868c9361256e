#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace conformance {

/// Does what `eagre-conformance` does with these arguments. Returns its exit status: 0 if every case passed,
/// 1 if any failed, and 2 if there was nothing to run.
int run_command(const std::vector<std::string>& arguments, std::ostream& output, std::ostream& errors);

}  // namespace conformance
