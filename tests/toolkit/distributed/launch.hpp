// The tests start this program again under mpiexec, to run hidden test cases on every rank.
#pragma once

#include <string>

#include "eagre/distributed.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

namespace testing {

struct Outcome {
  int status = 0;
  std::string output;
};

/// Runs the test cases that `filter` names on `ranks` ranks, in `folder`. A job that hangs fails the test.
Outcome launch(int ranks, const std::string& filter, const TemporaryFolder& folder = {});

/// Checks that those test cases pass on every rank.
void check_passes(int ranks, const std::string& filter, const TemporaryFolder& folder = {});

/// Whether `tensor` has the same bits on every rank.
bool is_same_everywhere(const eagre::Tensor& tensor);

}  // namespace testing
