// What an ONNX file holds, as ONNX's own library reads it. Only one file of the tests sees Protobuf.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace testing {

struct SavedModel {
  /// Throws unless the file passes the checker, and its declared types and shapes agree with those inferred.
  explicit SavedModel(const std::string& path);

  /// Such as "input: FLOAT[batch, 4]", with the inputs first.
  std::string ports;
  /// The nodes, without those that only name outputs, and with graphs in brackets: "Greater If(Neg)(Abs)".
  std::string ops;
  /// The bytes of each initializer that has not a made-up name, from whichever file holds them.
  std::map<std::string, std::string> weights;
};

}  // namespace testing
