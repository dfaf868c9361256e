// Loading stored tensors into a module or another `Stateful`, with little memory and all or nothing.
//
// What is small is read into memory, and can be put back. The large tensors of a module are read twice, in
// pieces: first only to see that they are sound, and, once nothing else can fail, into their places.
#pragma once

#include "eagre/state_dict.hpp"
#include "toolkit/io/catalog.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

class PendingLoad {
 public:
  /// Reads and checks what `receiver` expects, and changes nothing. One that `loads_in_place` copies each
  /// entry into the tensor that its `state_view()` has for it, and can do without any.
  PendingLoad(Stateful& receiver, StoredTensors stored, bool loads_in_place);

  const StateFaults& faults() const { return faults_; }

  /// Writes every state.
  static void apply(std::vector<PendingLoad>& loads);

 private:
  struct Piecewise {
    std::string key;
    Tensor target;
    uint32_t checksum = 0;  // It covers the values only of a tied tensor.
  };

  void choose_piecewise();
  void read_pieces(const Piecewise& entry,
                   const std::function<void(const Tensor& place, const Tensor& values)>& use) const;
  uint32_t rehearse(const Piecewise& entry, bool needs_checksum) const;
  Tensor fetch(const std::string& key);
  StateDict previous_state() const;

  Stateful* receiver_;
  StoredTensors stored_;
  // An entry is a tensor's values, its target if it is read piecewise, or else, until it is fetched, a
  // stand-in of its shape and dtype.
  StateDict state_;
  std::set<std::string> fetched_, piecewise_keys_;
  std::vector<Piecewise> piecewise_;
  StateFaults faults_;
  // The receiver loads in place, and is too large to copy. Only the entries that the file has are put back.
  bool is_large_ = false;
};

}  // namespace eagre::io
#pragma GCC visibility pop
