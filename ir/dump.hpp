// Shows a program after each pass, where `EAGRE_DUMP_IR` asks for that: as text on standard error if it is 1,
// and otherwise as text and Graphviz files in the folder that it names.
#pragma once

#include "ir/graph.hpp"

namespace eagre::ir {

/// The stages of one run of passes.
class PassDump {
 public:
  PassDump();
  void write(std::string_view stage, const FuncGraph& root);

 private:
  std::string destination_;  // Empty if dumping is off.
  int program_ = 0;
  int stages_ = 0;
};

}  // namespace eagre::ir
