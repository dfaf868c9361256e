#include "inspect/plan_history.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/failure.hpp"
#include "engine/backward/backward_pass.hpp"

namespace eagre::engine {
namespace {

using core::text;

// Several times the segments of a large model, in about a megabyte at most.
constexpr size_t kMostOutlines = 512;

// A segment apart from its records. Its ops are in the order of the backward pass.
struct Outline {
  explicit Outline(const Segment& segment)
      : cell(core::path_of(segment.ops().front().record->scope())),
        key(segment.key.begin(), segment.key.end()),
        graph(segment.ops().front().visit->graph->id) {
    for (const Segment::Op& op : segment.ops())
      ops.push_back(core::Ref<const Signature>::share(&op.record->signature()));
  }

  std::string cell;
  std::vector<uint64_t> key;
  uint64_t graph;
  std::vector<core::Ref<const Signature>> ops;
};

struct History {
  std::mutex mutex;
  std::deque<Outline> newest_first;
};

// Never destroyed, so that backward works in static destructors.
History& history() {
  static auto* const instance = new History;
  return *instance;
}

std::string type_text(const Tensor& example) {
  return example.defined() ? text(example.dtype(), " of rank ", example.dim()) : "left out";
}

bool needs_gradient(const Signature& op, size_t input) {
  return std::ranges::count(op.edges, input, &Signature::Edge::input) > 0;
}

std::string difference(const Signature& now, const Signature& then) {
  const std::string_view name = now.primitive->name();
  if (now.primitive != then.primitive)
    return text("it has ", name, " where that had ", then.primitive->name());
  if (now.inputs() != then.inputs()) return text(name, " has ", now.inputs(), " inputs, not ", then.inputs());
  for (size_t i = 0; i < now.inputs(); ++i) {
    const auto is_array = [](const Tensor& value) {
      return !value.defined() || core::impl(value).kind == core::ValueKind::Array;
    };
    const Tensor &input = now.example->inputs[i], &earlier = then.example->inputs[i];
    if (is_array(input) && is_array(earlier) && type_text(input) != type_text(earlier))
      return text("input ", i, " of ", name, " is ", type_text(input), ", not ", type_text(earlier));
    if (needs_gradient(now, i) != needs_gradient(then, i))
      return text("input ", i, " of ", name, needs_gradient(now, i) ? " now" : " no longer",
                  " requires a gradient");
  }
  if (!(now.attributes == then.attributes))
    return text(name, " has the options ", now.attributes, ", not ", then.attributes);
  return text(name, " broadcasts differently, or gives a result of another rank or dtype");
}

size_t ops_in_common(const Outline& a, const Outline& b) {
  const auto description = [](const core::Ref<const Signature>& op) -> const auto& {
    return op->description;
  };
  return std::ranges::mismatch(a.ops, b.ops, {}, description, description).in1 - a.ops.begin();
}

std::string difference(const Outline& now, const Outline& then) {
  const size_t common = ops_in_common(now, then);
  if (common < std::min(now.ops.size(), then.ops.size()))
    return difference(*now.ops[common], *then.ops[common]);
  if (now.ops.size() != then.ops.size())
    return text("it has ", now.ops.size(), " ops, not ", then.ops.size());
  return "its ops are the same, but they are connected differently, other gradients are wanted, or other "
         "values are saved";
}

void remember_compilation(const Segment& segment) {
  Outline outline(segment);
  const std::scoped_lock lock(history().mutex);
  std::deque<Outline>& outlines = history().newest_first;
  if (outlines.size() == kMostOutlines) outlines.pop_back();
  outlines.push_front(std::move(outline));
}

// From the start, since `explain` is asked about what has happened before.
[[maybe_unused]] const bool is_observing = (observe_compilations(remember_compilation), true);

}  // namespace

std::string reason_for_miss(const Segment& segment, bool was_compiled) {
  const Outline now(segment);
  const std::scoped_lock lock(history().mutex);
  const std::deque<Outline>& outlines = history().newest_first;
  auto earlier = was_compiled ? std::ranges::find(outlines, now.key, &Outline::key) : outlines.end();
  earlier = earlier == outlines.end() ? outlines.begin() : std::next(earlier);

  const Outline* nearest = nullptr;
  for (; earlier != outlines.end(); ++earlier) {
    // The same cell has another number in a later trie.
    const bool is_outdated = earlier->graph < segment.ops().front().visit->graph->trie->first_id() &&
                             earlier->ops.size() == now.ops.size() &&
                             ops_in_common(now, *earlier) == now.ops.size();
    if (earlier->key == now.key || is_outdated)
      return "its plan was dropped, by empty_cache() or to make room for others";
    if (earlier->cell == now.cell &&
        (nearest == nullptr || ops_in_common(now, *earlier) > ops_in_common(now, *nearest)))
      nearest = &*earlier;
  }
  if (nearest == nullptr || (now.cell.empty() && ops_in_common(now, *nearest) == 0))
    return "its structure is new";
  return "it differs from an earlier plan: " + difference(now, *nearest);
}

}  // namespace eagre::engine
