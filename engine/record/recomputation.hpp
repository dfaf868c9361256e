#pragma once

#include "engine/record/record.hpp"

namespace eagre::engine {

/// Brings back the values that the records of a `checkpoint` have dropped.
///
/// The records own it, and through its body it owns the tensors that that captured. A recorded write to one
/// of those, as in `h += checkpoint([h] { ... })`, would close a cycle, and change what the body is to read.
/// So the body runs before such a write, and lets go of them.
class Recomputation : public std::enable_shared_from_this<Recomputation> {
 public:
  /// Precedes each recorded write.
  static void before_overwrite(const Tensor& target);

  virtual void restore(Record& record, size_t ordinal) = 0;

 protected:
  ~Recomputation() { release_captures(); }

  virtual void run_before_write(const Tensor& target) = 0;
  void hold_captures(std::vector<Tensor> owners);
  void release_captures();

 private:
  std::vector<Tensor> captures_;
};

}  // namespace eagre::engine
