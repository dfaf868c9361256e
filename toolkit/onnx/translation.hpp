// Turns the ops of a program into ONNX nodes, each by the rule of its name.
//
// Few runtimes compute in 16 bits. Such a value is stored so, and passes into and out of the model so, but
// its wire carries float32.
#pragma once

#include <optional>

#include "eagre/nn/module_base.hpp"
#include "toolkit/onnx/notation.hpp"
#include "toolkit/onnx/program.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

/// The dtype of the wire for a value of `dtype`.
inline Dtype carrier_of(Dtype dtype) { return dtype == kFloat16 || dtype == kBFloat16 ? kFloat32 : dtype; }

class Translation {
 public:
  /// A tensor that is among the `weights` gets the first name that it has there.
  Translation(const Program& source, const nn::Named<Tensor>& weights);

  Wire wire_of(size_t value);
  /// Makes `wire`, converted if need be, stand for `value`.
  void bind(size_t value, Wire wire);
  /// For a value that only the next rule reads, and that is given a form of its own.
  void bind_as_it_is(size_t value, Wire wire) { wires_[value] = wire; }
  void add_ops(const Listing::Block& block);

  const Program& program;
  Builder builder;

 private:
  Wire stored(const Listing::Value& value);
  Wire ramp(size_t value);

  const nn::Named<Tensor>& weights_;
  std::map<std::string, Wire> named_;
  Wires wires_;
};

/// One op, as its rule sees it.
struct Call {
  /// An input, which is undefined if it was left out.
  Wire operator[](size_t input) const { return translation.wire_of(op.inputs[input]); }
  bool has(size_t input) const { return op.inputs[input] != Listing::kAbsent; }
  int64_t attribute(size_t index) const { return op.attributes[index]; }
  /// The shape of an input, or the list that it is.
  const Sizes& sizes(size_t input) const { return translation.program.sizes[op.inputs[input]]; }
  size_t rank(size_t input) const { return sizes(input).size(); }
  /// The value of an input that is one constant number.
  std::optional<double> number(size_t input) const;

  const Sizes& result_sizes() const { return translation.program.sizes[op.outputs[0]]; }
  Dtype result_dtype() const { return translation.program.listing.values[op.outputs[0]].dtype; }
  /// The rule returns the first result, and gives the others here. It may leave out one that is not wanted.
  bool wants(size_t output) const { return translation.program.listing.values[op.outputs[output]].is_used; }
  void set(size_t output, Wire wire) const { translation.bind(op.outputs[output], wire); }
  /// Gives all the results, and returns the first.
  Wire set(const Wires& wires) const;

  /// Refuses sizes that depend on the batch.
  int64_t fixed(Size size) const;
  Integers fixed(ArrayRef<Size> list) const;
  [[noreturn]] void refuse(std::string_view reason) const;

  Translation& translation;
  Builder& builder;
  const Listing::Op& op;
};

using Rules = std::map<std::string_view, std::function<Wire(const Call&)>>;

/// @name The rules, by family
/// @{
Rules elementwise_rules();
Rules shape_rules();
Rules indexing_rules();
Rules reduction_rules();
Rules layer_rules();
Rules window_rules();
Rules control_flow_rules();
/// @}

}  // namespace eagre::onnx
#pragma GCC visibility pop
