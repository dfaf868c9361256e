#include "engine/plan/block.hpp"

#include <algorithm>

#include "core/tensor_impl.hpp"
#include "eagre/runtime.hpp"
#include "engine/plan/bound_block.hpp"
#include "ops/product/product.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/shape.hpp"
#include "ops/shape/strided.hpp"

namespace eagre::engine {
namespace {

// A block holds all its inputs and results at once, so a long one would keep memory from being reused.
constexpr ptrdiff_t kMostSteps = 24;

constinit std::atomic<size_t> bytes_of_bindings = 0;

bool can_be_bound(const Step& step) {
  if (step.kind != ir::NodeKind::Apply) return step.loop != nullptr;
  const ir::Primitive* primitive = step.primitive;
  // This one may look beyond its input.
  if (primitive == &ops::strided_read_primitive()) return false;
  return primitive->traits().elementwise || primitive->traits().view || ops::is_row_product(*primitive) ||
         primitive == &ops::sum_primitive() || primitive == &ops::cat_primitive() ||
         primitive == &ops::shape_of_primitive();
}

// Gives `emit` the words that a binding depends on, for as long as it returns true.
template <class Emit>
bool describe(ir::Inputs values, const Emit& emit) {
  for (size_t i = 0; i < values.size(); ++i) {
    const core::TensorImpl* value = core::TensorImpl::of(values[i]);
    if (value == nullptr) {
      if (!emit(-1)) return false;
      continue;
    }
    const uint64_t type = value->sizes.size() << 32U | value->strides.size() << 16U |
                          static_cast<uint64_t>(value->dtype) << 1U | uint64_t{value->is_concealed};
    if (!emit(static_cast<int64_t>(type)) || !std::ranges::all_of(value->sizes, emit) ||
        !std::ranges::all_of(value->strides, emit))
      return false;
  }
  return true;
}

}  // namespace

// A failure is kept too, so that it is not tried again.
struct Block::Binding {
  Binding(const Block& block, const Step* first, ir::Inputs values) : bound(bind(block, first, values)) {
    describe(values, [this](int64_t word) {
      shapes.push_back(word);
      return true;
    });
    bytes_of_bindings += bytes();
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding() { bytes_of_bindings -= bytes(); }

  size_t bytes() const {
    return sizeof(Binding) + shapes.size() * sizeof(int64_t) + (bound ? bound->bytes() : 0);
  }
  bool serves(ir::Inputs values) const {
    const int64_t* known = shapes.data();
    return describe(values, [&known](int64_t word) { return word == *known++; });
  }

  std::vector<int64_t> shapes;
  std::optional<BoundBlock> bound;
};

Block::Block(ArrayRef<Step> steps) : size(steps.size()) {
  std::vector<Operand> own;
  for (const Step& step : steps) {
    for (const Operand operand : step.operands) {
      const bool is_known = std::ranges::count(own, operand) > 0 || std::ranges::count(inputs, operand) > 0;
      if (operand != kNothing && !is_known) inputs.push_back(operand);
    }
    for (uint32_t i = 0; i < step.results; ++i) {
      own.push_back(static_cast<Operand>(step.first_result + i));
      outputs.push_back(own.back());
    }
    for (const Operand slot : step.expired) {
      if (std::erase(outputs, slot) == 0) expired.push_back(slot);
    }
  }
}

Block::~Block() {
  for (const std::atomic<const Binding*>& binding : bindings_) delete binding.load();
}

// Sightings only decide when to bind, so counts of elements are enough.
bool Block::recurs(ir::Inputs values) const {
  uint64_t counts = 1;
  for (size_t i = 0; i < values.size(); ++i)
    counts = 31 * counts + (values[i].defined() ? core::impl(values[i]).numel : 0);
  if (std::ranges::count(sightings_, counts, [](const auto& sighting) { return sighting.load(); }) > 0)
    return true;
  const uint32_t place = sighted_.load(std::memory_order_relaxed);
  sighted_.store(place + 1, std::memory_order_relaxed);
  sightings_[place % sightings_.size()].store(counts, std::memory_order_relaxed);
  return false;
}

const BoundBlock* Block::bound_to(const Step* first, ir::Inputs values) const {
  for (std::atomic<const Binding*>& entry : bindings_) {
    const Binding* binding = entry.load(std::memory_order_acquire);
    if (binding == nullptr) {
      const PlanMode mode = get_plan_mode();
      if (mode == PlanMode::Never || bytes_of_bindings >= kCapacityBytes ||
          (mode == PlanMode::Auto && !recurs(values)))
        return nullptr;
      auto made = std::make_unique<const Binding>(*this, first, values);
      if (entry.compare_exchange_strong(binding, made.get())) binding = made.release();
    }
    if (binding->serves(values)) return binding->bound ? &*binding->bound : nullptr;
  }
  return nullptr;
}

void find_blocks(std::span<Step> steps) {
  for (auto first = steps.begin();
       (first = std::find_if(first, steps.end(), &can_be_bound)) != steps.end();) {
    const auto last =
        std::find_if_not(first, first + std::min(kMostSteps, steps.end() - first), &can_be_bound);
    if (last - first > 1 || first->loop)
      first->block = std::make_shared<Block>(ArrayRef<Step>(&*first, last - first));
    first = last;
  }
}

}  // namespace eagre::engine
