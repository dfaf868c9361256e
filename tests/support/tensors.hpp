// Short ways to state what a tensor holds, and to run code at a given thread count.
#pragma once

#include <cstdint>
#include <vector>

#include "eagre/eagre.hpp"

namespace testing {

using Numbers = std::vector<double>;
using Sizes = std::vector<int64_t>;

/// The elements in row-major order.
inline Numbers numbers(const eagre::Tensor& tensor) { return tensor.to_vector<double>(); }

/// Sets the thread count for the rest of the enclosing block.
class ThreadCount {
 public:
  explicit ThreadCount(int count) { eagre::set_num_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { eagre::set_num_threads(previous_); }

 private:
  int previous_ = eagre::get_num_threads();
};

}  // namespace testing
