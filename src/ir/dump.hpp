// Shows a program after each pass, where `EAGRE_DUMP_IR` asks for that.
#pragma once

#include "ir/graph.hpp"

namespace eagre::ir {

/// The stages of one run of passes.
class PassDump {
 public:
  PassDump();
  void write(std::string_view stage, const FuncGraph& root);

 private:
  int64_t program_ = 0;  // Counts from 1, and is 0 if dumping is off.
  int stages_ = 0;
};

}  // namespace eagre::ir
