#include "support/graph_parser.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "core/failure.hpp"
#include "ir/tracer.hpp"

namespace eagre::ir {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  /// The next character that is neither blank nor in a comment, or 0 at the end.
  char peek() {
    while (!rest_.empty() && (std::isspace(static_cast<unsigned char>(rest_[0])) != 0 || rest_[0] == '#'))
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    return rest_.empty() ? '\0' : rest_[0];
  }
  bool accept(char symbol) {
    if (peek() != symbol) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(char symbol) {
    if (!accept(symbol)) refuse(std::string_view(&symbol, 1));
  }
  std::string word() {
    peek();
    const auto is_letter = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    };
    std::string letters(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    if (letters.empty()) refuse("a name");
    rest_.remove_prefix(letters.size());
    return letters;
  }
  template <class Number>
  Number number() {
    peek();
    Number value{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) refuse("a number");
    rest_.remove_prefix(end - rest_.begin());
    return value;
  }
  /// Calls `item` for each entry of a list, up to its closing symbol.
  template <class Item>
  void list(char close, const Item& item) {
    for (bool is_first = true; !accept(close); is_first = false) {
      if (!is_first) expect(',');
      item();
    }
  }
  core::Shape integers(char close) {
    core::Shape values;
    list(close, [&] { values.push_back(number<int64_t>()); });
    return values;
  }
  [[noreturn]] void refuse(std::string_view expected) const {
    fail("parse", "expected ", expected, " at \"", rest_.substr(0, 20), "\"");
  }

 private:
  std::string_view rest_;
};

class Parser {
 public:
  Parser(Manager& manager, std::string_view text, ArrayRef<const Primitive*> vocabulary)
      : manager_(manager), scanner_(text), vocabulary_(vocabulary) {}

  FuncGraph& run() {
    FuncGraph& root = graph();
    while (scanner_.peek() != '\0') graph();
    for (const auto& [name, mentioned] : graphs_) {
      if (mentioned->output() == nullptr) fail("parse", "there is no graph ", name);
    }
    return root;
  }

 private:
  FuncGraph& graph_named(const std::string& name) {
    FuncGraph*& known = graphs_[name];
    if (known == nullptr) known = &manager_.add_graph(name);
    return *known;
  }

  FuncGraph& graph() {
    if (scanner_.word() != "graph") scanner_.refuse("a graph");
    Builder builder(graph_named(scanner_.word()));
    scanner_.expect('(');
    scanner_.list(')', [&] {
      const std::string name = scanner_.word();
      variables_[name] = builder.parameter(type(), name);
    });
    scanner_.expect('{');
    for (std::string name = scanner_.word(); name != "return"; name = scanner_.word()) {
      const Tensor example = type();
      scanner_.expect('=');
      Node* node = variables_[name] = expression(builder, example);
      if (node->name.empty()) node->name = name;
    }
    builder.finish(operand(builder));
    scanner_.expect('}');
    return builder.graph();
  }

  Tensor type() {
    if (!scanner_.accept(':')) return core::placeholder(2, kFloat32);
    const std::string name = scanner_.word();
    if (name == "any") return {};
    scanner_.expect('[');
    for (const Dtype dtype : {kBool, kInt64, kFloat32, kFloat64}) {
      if (name_of(dtype) == name) return core::placeholder(scanner_.integers(']'), dtype);
    }
    scanner_.refuse("a dtype");
  }

  Node* variable(const std::string& name) const {
    const auto found = variables_.find(name);
    if (found == variables_.end()) fail("parse", "there is no variable or primitive ", name);
    return found->second;
  }

  Node* operand(Builder& builder) {
    if (scanner_.accept('@')) return builder.closure(graph_named(scanner_.word()));
    if (scanner_.accept('[')) return builder.constant(core::ints(scanner_.integers(']')));
    if (scanner_.peek() == '-' || std::isdigit(static_cast<unsigned char>(scanner_.peek())) != 0)
      return builder.constant(core::constant(scanner_.number<double>(), kFloat32));
    const std::string name = scanner_.word();
    return name == "_" ? nullptr : name == "none" ? builder.absent() : variable(name);
  }

  Nodes operands(Builder& builder) {
    Nodes nodes;
    scanner_.expect('(');
    scanner_.list(')', [&] { nodes.push_back(operand(builder)); });
    return nodes;
  }

  Node* application(Builder& builder, const Primitive& primitive) {
    const core::Shape attributes = scanner_.accept('<') ? scanner_.integers('>') : core::Shape();
    const Nodes inputs = operands(builder);
    const auto example = std::make_shared<CallExample>();
    for (const Node* input : inputs)
      example->inputs.push_back(input == nullptr ? Tensor() : example_of(input->example));
    core::SmallVector<const Tensor*, 8> items;
    for (const Tensor& input : example->inputs) items.push_back(&input);
    example->outputs.resize(primitive.traits().outputs);
    primitive.infer({primitive, attributes, {items.data(), items.size()}}, example->outputs);
    return builder.apply(primitive, attributes, inputs, example);
  }

  Node* expression(Builder& builder, const Tensor& example) {
    if (scanner_.peek() == '(') return builder.tuple(operands(builder));
    Node* value = scanner_.peek() == '@' ? operand(builder) : nullptr;
    if (value == nullptr) {
      const std::string name = scanner_.word();
      if (name == "switch") {
        const Nodes inputs = operands(builder);
        if (inputs.size() < 2) scanner_.refuse("a selector and a choice");
        return builder.select(inputs[0], ArrayRef<Node*>(inputs).slice(1));
      }
      const auto* primitive = std::ranges::find(vocabulary_, name, &Primitive::name);
      if (primitive != vocabulary_.end()) return application(builder, **primitive);
      value = variable(name);
    }
    if (scanner_.accept('.')) return builder.get(value, scanner_.number<size_t>(), example);
    return scanner_.peek() == '(' ? builder.call(value, operands(builder), example) : value;
  }

  Manager& manager_;
  Scanner scanner_;
  ArrayRef<const Primitive*> vocabulary_;
  std::map<std::string, FuncGraph*> graphs_;
  std::map<std::string, Node*> variables_;
};

}  // namespace

FuncGraph& parse(Manager& manager, std::string_view text, ArrayRef<const Primitive*> vocabulary) {
  return Parser(manager, text, vocabulary).run();
}

}  // namespace eagre::ir
