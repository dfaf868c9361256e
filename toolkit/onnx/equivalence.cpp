// Value numbering: two values have one number if the same op made their elements from the same operands.
//
// Ops take short cuts at some sizes, above all at 1, where an expansion or a copy is left out. So a number
// stands for elements in row-major order, without a shape, and an op that changes only the shape keeps it.
#include "toolkit/onnx/equivalence.hpp"

#include <numeric>
#include <unordered_map>

#include "eagre/jit.hpp"
#include "toolkit/io/elements.hpp"
#include "toolkit/onnx/failure.hpp"

namespace eagre::onnx {
namespace {

using eagre::detail::Listing;
using Kind = Listing::Value::Kind;
using Table = std::unordered_map<std::string, int64_t>;
using Integers = std::vector<int64_t>;

void append(std::string& key, IntArrayRef words) {
  key += std::to_string(words.size());
  key += ':';
  key.append(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int64_t));
}

std::string key_from(std::string name, std::initializer_list<IntArrayRef> lists) {
  name += ' ';
  for (const IntArrayRef words : lists) append(name, words);
  return name;
}

// Unsigned, since a wrong guess may have any sizes.
uint64_t count_of(const Integers& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), uint64_t{1}, std::multiplies<>());
}

// The sizes of an operand along those dimensions of the result that hold more than one element.
Integers sizes_within(const Integers& operand, const Integers& result) {
  Integers sizes;
  for (size_t back = 1; back <= result.size(); ++back) {
    if (result[result.size() - back] != 1)
      sizes.push_back(back <= operand.size() ? operand[operand.size() - back] : 1);
  }
  return sizes;
}

class Numbering {
 public:
  Numbering(const Listing& listing, Table& table)
      : values_(listing.values), table_(table), known_(std::ssize(table)), numbers_(values_.size()) {
    for (size_t i = 0; i < values_.size(); ++i) {
      const Listing::Value& value = values_[i];
      if (!value.is_used) continue;
      if (value.kind == Kind::Constant)
        numbers_[i] = number_of("constant " + key_of(value.contents.flatten()));
      if (value.kind == Kind::Captured)
        numbers_[i] = number_of(text("captured ", eagre::detail::identity_of(value.contents)));
    }
    outputs = number_block(listing.main, 0);
  }

  std::string outputs;
  /// The first op whose result the table did not have.
  const Listing::Op* first_new = nullptr;

 private:
  int64_t number_of(std::string key) {
    return table_.try_emplace(std::move(key), std::ssize(table_)).first->second;
  }

  std::string number_block(const Listing::Block& block, int64_t depth) {
    for (int64_t i = 0; i < std::ssize(block.parameters); ++i)
      numbers_[block.parameters[i]] = number_of(key_from("parameter", {depth, i}));
    for (const Listing::Op& op : block.ops) {
      if (keeps_elements(op)) {
        numbers_[op.outputs[0]] = numbers_[op.inputs[0]];
        continue;
      }
      const int64_t number = op.name == "softmax" ? number_softmax(op) : number_op(op, depth);
      if (number >= known_ && first_new == nullptr) first_new = &op;
      for (int64_t i = 0; i < std::ssize(op.outputs); ++i)
        numbers_[op.outputs[i]] = i == 0 ? number : number_of(key_from("output", {number, i}));
    }
    std::string key;
    for (const size_t result : block.results)
      key += key_from("result", {numbers_[result], values_[result].sizes});
    return key;
  }

  bool keeps_elements(const Listing::Op& op) const {
    const auto is_one = [](const Listing::Value& value) {
      return value.kind == Kind::Constant && value.contents.numel() == 1 && !is_complex(value.dtype) &&
             value.contents.item<double>() == 1;
    };
    const bool may = op.name == "reshape" || op.name == "squeeze" || op.name == "unsqueeze" ||
                     op.name == "expand" || (op.name == "mul" && is_one(values_[op.inputs[1]]));
    return may && count_of(values_[op.inputs[0]].sizes) == count_of(values_[op.outputs[0]].sizes);
  }

  int64_t number_op(const Listing::Op& op, int64_t depth) {
    const Integers& result = values_[op.outputs[0]].sizes;
    if (op.name == "permute") return number_permuted(numbers_[op.inputs[0]], result, op.attributes);
    std::string key = key_from(op.name, {op.attributes});
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i] == Listing::kAbsent) {
        key += "absent";
      } else {
        const Integers sizes = sizes_that_count(op, i);
        key +=
            key_from("input", {numbers_[op.inputs[i]], op.broadcasts ? sizes_within(sizes, result) : sizes});
      }
    }
    for (const size_t output : op.outputs) {
      const Integers& sizes = values_[output].sizes;
      append(key, op.broadcasts ? sizes_within(sizes, sizes) : sizes);
    }
    for (const Listing::Block& block : op.blocks) key += key_from(number_block(block, depth + 1), {});
    return number_of(std::move(key));
  }

  // The last inputs of an op on a strided view are sizes, strides, sizes and strides. The stride along one
  // element is arbitrary.
  Integers sizes_that_count(const Listing::Op& op, size_t input) const {
    Integers list = values_[op.inputs[input]].sizes;
    const size_t later = op.inputs.size() - 1 - input;
    if ((op.name != "write_view" && op.name != "as_strided") || (later != 0 && later != 2)) return list;
    const Integers& sizes = values_[op.inputs[input - 1]].sizes;
    for (size_t dim = 0; dim < sizes.size(); ++dim) list[dim] = sizes[dim] == 1 ? 0 : list[dim];
    return list;
  }

  int64_t number_permuted(int64_t number, const Integers& result, const Integers& order) {
    return number_of(key_from("permute", {number, result, order}));
  }

  // At some sizes a softmax is taken along the last dimension of the transpose, so all are numbered as that.
  int64_t number_softmax(const Listing::Op& op) {
    const Integers& sizes = values_[op.inputs[0]].sizes;
    const auto along_last = [&](int64_t number, const Integers& shape) {
      return number_of(key_from("softmax", {number, shape, op.attributes[1]}));
    };
    const int64_t dim = op.attributes[0];
    if (dim >= std::ssize(sizes) - 1) return along_last(numbers_[op.inputs[0]], sizes);
    Integers order(sizes.size()), turned = sizes;
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[dim], order.back());
    std::swap(turned[dim], turned.back());
    return number_permuted(along_last(number_permuted(numbers_[op.inputs[0]], turned, order), turned), sizes,
                           order);
  }

  const std::vector<Listing::Value>& values_;
  Table& table_;
  int64_t known_;
  Integers numbers_;
};

}  // namespace

std::string key_of(const Tensor& tensor) {
  return key_from(std::string(name_of(tensor.dtype())), {tensor.sizes()})
      .append(io::RowMajorBytes(tensor).view());
}

std::optional<std::string> difference(const Listing& expected, const Listing& actual) {
  Table table;
  const Numbering first(expected, table), second(actual, table);
  if (first.outputs == second.outputs) return {};
  if (const Listing::Op* op = second.first_new)
    return text("'", op->name, "'", in_cell(op->cell), " does not follow from the ops at other sizes");
  for (size_t i = 0; i < std::min(expected.main.results.size(), actual.main.results.size()); ++i) {
    const IntArrayRef usual = expected.values[expected.main.results[i]].sizes;
    const IntArrayRef found = actual.values[actual.main.results[i]].sizes;
    if (found != usual) return text("output ", i, " has the shape ", found, " instead of ", usual);
  }
  return "it returns other values than at other sizes";
}

}  // namespace eagre::onnx
