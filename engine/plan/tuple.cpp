#include "engine/plan/tuple.hpp"

#include "engine/record/gradient_sum.hpp"
#include "kernels/loop/copy.hpp"

namespace eagre::engine {
namespace {

using core::impl;

// While a tuple is being destroyed on this thread, the boxes that wait for their turn.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::vector<Tensor>* doomed = nullptr;

bool is_box(const Tensor& value) { return value.defined() && impl(value).kind == core::ValueKind::Box; }

// The items of a tuple that nothing else holds are taken, so that a sum may reuse their memory.
Tuple::Items items_of(const Tensor& tuple) {
  Tuple::Items& items = core::unbox<Tuple>(tuple).items;
  const bool is_ours = impl(tuple).has_one_owner() && impl(tuple).storage->has_one_owner();
  return is_ours ? std::move(items) : Tuple::Items(items);
}

// The row that is `position` steps from the head of a list.
Tensor row_of(const Tensor& array, int64_t position, ir::ListLayout layout) {
  const IntArrayRef sizes = impl(array).sizes;
  const IntArrayRef strides = impl(array).strides;
  const int64_t row = layout.is_reversed ? sizes[0] - 1 - position : position;
  return core::alias(array, sizes.slice(1), strides.slice(1), impl(array).numel == 0 ? 0 : row * strides[0]);
}

}  // namespace

Tuple::~Tuple() {
  std::vector<Tensor> waiting;
  const bool is_outermost = doomed == nullptr;
  if (is_outermost) doomed = &waiting;
  for (Tensor& item : items) {
    if (is_box(item)) doomed->push_back(std::move(item));
  }
  if (!is_outermost) return;
  while (!waiting.empty()) {
    const Tensor next = std::move(waiting.back());
    waiting.pop_back();
  }
  doomed = nullptr;
}

Tensor pack(Tuple::Items items, const Plan* code) {
  return core::box(std::make_shared<Tuple>(code, std::move(items)));
}

Tensor item_of(const Tensor& tuple, size_t index) {
  if (!tuple.defined()) return {};
  const Tuple::Items& items = core::unbox<Tuple>(tuple).items;
  return index < items.size() ? items[index] : Tensor();
}

Tensor add_tuples(Tensor a, Tensor b) {
  if (!is_box(a) || !is_box(b)) return add_gradients(std::move(a), std::move(b));
  // Each entry is a tuple of the result that has yet to be added to.
  std::vector<std::pair<Tensor*, Tensor>> pending;
  pending.emplace_back(&a, std::move(b));
  while (!pending.empty()) {
    const auto [sum, term] = std::move(pending.back());
    pending.pop_back();
    *sum = pack(items_of(*sum));
    Tuple::Items& items = core::unbox<Tuple>(*sum).items;
    Tuple::Items terms = items_of(term);
    items.resize(std::max(items.size(), terms.size()));
    for (size_t i = 0; i < terms.size(); ++i) {
      if (is_box(items[i]) && is_box(terms[i])) {
        pending.emplace_back(&items[i], std::move(terms[i]));
      } else {
        items[i] = add_gradients(std::move(items[i]), std::move(terms[i]));
      }
    }
  }
  return a;
}

Tensor unstack_list(const Tensor& array, ir::ListLayout layout) {
  if (!array.defined()) return {};
  Tensor list;
  for (int64_t position = impl(array).sizes[0]; position-- > 0;) {
    Tuple::Items items(layout.item + 1);
    items.front() = std::move(list);
    items.back() = row_of(array, position, layout);
    list = pack(std::move(items));
  }
  return list;
}

Tensor stack_list(const Tensor& list, ir::ListLayout layout, const Tensor& example) {
  const Tensor array = core::new_tensor(example.sizes(), example.dtype());
  bool has_rows = false;
  Tensor rest = list;
  for (int64_t position = 0; position < example.size(0); ++position, rest = item_of(rest, 0)) {
    const Tensor row = item_of(rest, layout.item);
    has_rows |= row.defined();
    kernels::copy(row_of(array, position, layout), row.defined() ? row : core::constant(0, array.dtype()));
  }
  return has_rows ? array : Tensor();
}

}  // namespace eagre::engine
