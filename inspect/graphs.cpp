// The graphs behind a loss. Their values are given names here, which tie the three stages together.
#include <algorithm>

#include "core/failure.hpp"
#include "core/plain_text.hpp"
#include "eagre/inspect.hpp"
#include "inspect/rehearsal.hpp"
#include "inspect/saved_note.hpp"
#include "ir/drawing.hpp"
#include "ir/text.hpp"

namespace eagre::engine {
namespace {

using core::text;
using ir::Node;

// A name for the value of each target, such as "tanh_2" or "leaf_1", numbered in the order of the forward
// pass.
std::vector<std::string> name_targets(const Schedule& schedule) {
  std::vector<std::string> names(schedule.targets.size());
  std::unordered_map<std::string_view, int> counts;
  const auto next = [&](std::string_view kind) { return text(kind, "_", ++counts[kind]); };
  for (const Segment::Op& op : forward_order(schedule)) {
    for (const Wire wire : op.record->graph().wires) {
      std::string& name = names[schedule.link_of(*op.visit, wire).target];
      if (name.empty()) name = next("leaf");
    }
    const Signature& signature = op.record->signature();
    for (uint32_t output = 0; output < signature.gradient_outputs; ++output)
      names[op.first_target() + output] = next(signature.primitive->name());
  }
  return names;
}

// A graph, and the place that it has in the whole pass.
struct Sheet {
  std::string heading;
  ir::Manager manager;
  ir::FuncGraph* graph = nullptr;
  ir::Notes notes;
  /// The targets whose sums its first parameters take, and those to which its results belong.
  std::vector<uint32_t> seeds, sums, factors;
};

class Sheets {
 public:
  Sheets(std::string_view op, const Tensor& loss, GraphStage stage)
      : rehearsal(op, loss, {.stacks_contractions = stage != GraphStage::Recorded}),
        names(name_targets(rehearsal.schedule())) {
    if (stage == GraphStage::Recorded) {
      add_recorded(rehearsal.whole());
    } else {
      rehearsal.for_each_segment([&](const Segment& segment, const Plan& /*plan*/) {
        add_gradient(segment, stage == GraphStage::Plan);
      });
    }
  }

  Rehearsal rehearsal;
  const std::vector<std::string> names;
  std::list<Sheet> all;

 private:
  static void mark(Sheet& sheet, Node& node, const SavedNote& note) {
    if (!node.name.starts_with(ir::kSavedPrefix)) node.name.insert(0, ir::kSavedPrefix);
    sheet.notes[&node] = {
        note.type, note.state == SavedNote::State::Recomputed ? "recomputed" : core::bytes_text(note.bytes)};
  }

  void add_recorded(const Segment& segment) {
    Sheet& sheet = all.emplace_back();
    std::vector<uint8_t> wanted;
    ir::FuncGraph& graph = *(sheet.graph = &segment.forward_graph(sheet.manager, wanted));
    graph.name = "recorded";
    const ArrayRef<Wiring::External> externals = segment.wiring.externals;
    for (size_t i = 0; i < graph.parameters().size(); ++i)
      graph.parameters()[i]->name = i < externals.size() ? names[externals[i].target] : "input";
    for (Node* node : graph.nodes()) {
      if (node->kind != ir::NodeKind::Apply) continue;
      const Segment::Op& op = segment.ops()[node->label.origin];
      const Signature& signature = op.record->signature();
      node->name = names[op.first_target()];
      for (size_t i = 0; i < signature.saved.size(); ++i) {
        const SavedNote note(*op.record, i);
        if (note.state != SavedNote::State::NoElements)
          mark(sheet, i < signature.saved_inputs ? *node->input(signature.saved[i].slot) : *node, note);
      }
    }
  }

  void add_gradient(const Segment& segment, bool optimises) {
    Sheet& sheet = all.emplace_back();
    ir::FuncGraph& graph = *(sheet.graph = &segment.gradient_graph(sheet.manager));
    graph.name = text(optimises ? "plan_" : "gradient_", all.size());
    sheet.heading =
        text("# Segment ", all.size(), ": ", core::counted(std::ssize(segment.ops()), "op"), "\n");
    sheet.seeds.assign(segment.wiring.seeds.begin(), segment.wiring.seeds.end());
    for (const Wiring::External& external : segment.wiring.externals) sheet.sums.push_back(external.target);
    for (const Link* link : segment.wiring.stacked)
      sheet.factors.insert(sheet.factors.end(), 2, link->target);

    Node* const* parameter = graph.parameters().begin();
    for (const uint32_t target : sheet.seeds) (*parameter++)->name = "d_" + names[target];
    for (const Segment::Op& op : segment.ops()) {
      for (size_t i = 0; i < op.record->saved().size(); ++i, ++parameter) {
        (*parameter)->name = saved_name(segment, op, i);
        const SavedNote note(*op.record, i);
        if (note.state != SavedNote::State::NoElements) mark(sheet, **parameter, note);
      }
    }
    if (optimises) autodiff::optimise(graph, Execution::Kernels);
  }

  std::string saved_name(const Segment& segment, const Segment::Op& op, size_t index) const {
    const Signature& signature = op.record->signature();
    const Signature::Saved& slot = signature.saved[index];
    std::string name = "input";
    if (index >= signature.saved_inputs) {
      const size_t output = slot.slot - signature.inputs();
      name = output < signature.gradient_outputs ? names[op.first_target() + output] : "by_product";
    } else if (slot.edge >= 0) {
      name = names[segment.link_of(op, slot.edge).target];
    }
    if (std::ranges::count(op.record->formulas(), index, &SavedFormula::index) > 0)
      return "source_of_" + name;
    return slot.reads_data ? name : "shape_of_" + name;
  }
};

}  // namespace
}  // namespace eagre::engine

namespace eagre {

std::string graph_text(const Tensor& loss, GraphStage stage) {
  const engine::Sheets sheets("graph_text", loss, stage);
  std::string all;
  for (const engine::Sheet& sheet : sheets.all)
    all += (all.empty() ? "" : "\n") + sheet.heading + ir::print(*sheet.graph, sheet.notes);
  return all;
}

std::string graph_dot(const Tensor& loss, GraphStage stage) {
  const engine::Sheets sheets("graph_dot", loss, stage);
  const engine::Schedule& schedule = sheets.rehearsal.schedule();
  ir::Drawing drawing;
  // What has been added to each gradient so far.
  std::vector<ir::Drawing::Vertices> terms(schedule.targets.size());
  for (const engine::Sheet& sheet : sheets.all) {
    std::vector<ir::Drawing::Vertices> arguments;
    arguments.reserve(sheet.seeds.size());
    for (const uint32_t target : sheet.seeds) arguments.push_back(std::exchange(terms[target], {}));
    const std::vector<ir::Drawing::Vertices> results = drawing.add(*sheet.graph, sheet.notes, arguments);
    for (size_t i = 0; i < sheet.sums.size() + sheet.factors.size(); ++i) {
      const uint32_t target = i < sheet.sums.size() ? sheet.sums[i] : sheet.factors[i - sheet.sums.size()];
      terms[target].insert(results[i].begin(), results[i].end());
    }
  }
  for (const uint32_t leaf : schedule.leaves) {
    if (!terms[leaf].empty()) drawing.add_result("d_" + sheets.names[leaf], terms[leaf]);
  }
  return drawing.dot();
}

}  // namespace eagre
