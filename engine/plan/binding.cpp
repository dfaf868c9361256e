// From the dry run of a block to its binding: where each array lies.
#include <algorithm>

#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "engine/plan/block.hpp"
#include "engine/plan/bound_block.hpp"
#include "engine/plan/dry_run.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using Value = DryRun::Value;
using Action = DryRun::Action;

// A loop that writes into rows this long, one at a time, loses less than a copy would take.
constexpr int64_t kShortestRowWrittenInPlace = 128;

class Binder {
 public:
  Binder(const Block& block, DryRun dry_run)
      : block_(block), dry_run_(std::move(dry_run)), arrays_(dry_run_.arrays.size()) {
    for (uint32_t i = 0; i < block.inputs.size(); ++i) arrays_[i].address = {i};
    for (const Value& output : dry_run_.outputs) {
      if (output.array == Value::kNowhere || arrays_[output.array].address) continue;
      arrays_[output.array].address = {static_cast<uint32_t>(block.inputs.size() + bound_.made.size())};
      bound_.made.push_back(core::placeholder_like(dry_run_.arrays[output.array]));
    }
  }

  std::optional<BoundBlock> finish() && {
    drop_copies();
    if (!fill_arena()) return std::nullopt;
    for (const Action& action : dry_run_.actions) {
      std::vector<Tensor> examples;
      BoundBlock::Call& call = bound_.calls.emplace_back();
      for (const Value& operand : action.operands) {
        examples.push_back(operand.example);
        call.operands.push_back(address_of(operand));
      }
      call.kernel = action.bind(examples);
      if (!call.kernel) return std::nullopt;
    }
    for (size_t i = 0; i < block_.outputs.size(); ++i) add_result(block_.outputs[i], dry_run_.outputs[i]);
    std::ranges::stable_sort(bound_.results, {}, &BoundBlock::Result::kind);
    return std::move(bound_);
  }

 private:
  struct Array {
    std::optional<BoundBlock::Address> address;
    int readers = 0;
    bool is_written_by_loop = false;
    size_t first_use = SIZE_MAX, last_use = 0;
  };

  bool is_whole(const Value& value) const {
    return core::have_one_header(value.example, dry_run_.arrays[value.array]);
  }

  bool can_be_made_in_place(const Value& source, const Value& destination) const {
    const Array& array = arrays_[source.array];
    const core::TensorImpl& window = impl(destination.example);
    if (array.address || !is_whole(source) || !(impl(source.example).sizes == window.sizes)) return false;
    return window.contiguous || (array.is_written_by_loop && array.readers == 1 &&
                                 window.sizes.back() >= kShortestRowWrittenInPlace);
  }

  // An array that would be copied is made where the copy would go.
  void drop_copies() {
    for (const Action& action : dry_run_.actions) {
      for (size_t i = 0; i < action.operands.size(); ++i) {
        Array& array = arrays_[action.operands[i].array];
        array.readers += static_cast<int>(i < action.inputs);
        array.is_written_by_loop |= i >= action.inputs && action.kind == Action::Kind::Loop;
      }
    }
    // From the first, so that an array has its pieces by the time that it moves.
    for (auto copy = dry_run_.actions.begin(); copy != dry_run_.actions.end();) {
      if (copy->kind != Action::Kind::Copy || !can_be_made_in_place(copy->operands[0], copy->operands[1])) {
        ++copy;
        continue;
      }
      const std::vector<Value> pair = std::move(copy->operands);
      copy = dry_run_.actions.erase(copy);
      move(pair[0].array, pair[1]);
    }
  }

  // What is moved is no longer whole, and so moves again only with its new array.
  void move(uint32_t array, const Value& window) {
    for (Action& action : dry_run_.actions) {
      for (Value& operand : action.operands) {
        if (operand.array != array) continue;
        operand = {impl(window.example).contiguous ? operand.example : window.example, window.array,
                   window.offset + operand.offset};
      }
    }
  }

  // Each array takes the lowest place that is free for as long as it lives. The line between two keeps them
  // out of each other's cache sets.
  bool fill_arena() {
    for (size_t time = 0; time < dry_run_.actions.size(); ++time) {
      for (const Value& operand : dry_run_.actions[time].operands) {
        Array& array = arrays_[operand.array];
        array.first_use = std::min(array.first_use, time);
        array.last_use = time;
      }
    }
    const auto arena = static_cast<uint32_t>(block_.inputs.size() + bound_.made.size());
    struct Tenant {
      int64_t begin, end;
      const Array* array;
    };
    std::vector<Tenant> tenants;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      Array& array = arrays_[i];
      if (array.address || array.first_use == SIZE_MAX) continue;
      const auto lines = core::ceil_div(static_cast<int64_t>(dry_run_.arrays[i].nbytes()), core::kAlignment);
      const auto bytes = static_cast<int64_t>((lines + 1) * core::kAlignment);
      int64_t begin = 0;
      for (const Tenant& other : tenants) {
        const bool meets =
            other.array->first_use <= array.last_use && array.first_use <= other.array->last_use;
        if (meets && other.begin < begin + bytes) begin = std::max(begin, other.end);
      }
      if (begin + bytes > BoundBlock::kArenaBytes) return false;
      array.address = {arena, begin};
      tenants.insert(std::ranges::upper_bound(tenants, begin, {}, &Tenant::begin),
                     {begin, begin + bytes, &array});
    }
    return true;
  }

  BoundBlock::Address address_of(const Value& value) const {
    const auto [array, offset] = arrays_[value.array].address.value();
    return {array, offset + value.offset};
  }

  void add_result(Operand slot, const Value& value) {
    using enum BoundBlock::Result::Kind;
    if (value.array == Value::kNowhere)
      return bound_.results.push_back({Integers, slot, value.example, {}, {}});
    const bool is_made = value.array >= block_.inputs.size() && is_whole(value);
    bound_.results.push_back({is_made ? WholeArray : View, slot, core::placeholder_like(value.example),
                              impl(value.example).strides, address_of(value)});
  }

  const Block& block_;
  DryRun dry_run_;
  std::vector<Array> arrays_;
  BoundBlock bound_;
};

}  // namespace

std::optional<BoundBlock> bind(const Block& block, const Step* first, ir::Inputs inputs) {
  std::optional<DryRun> dry_run = DryRun::of(block, first, inputs);
  return dry_run ? Binder(block, std::move(*dry_run)).finish() : std::nullopt;
}

}  // namespace eagre::engine
