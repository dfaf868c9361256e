#include "kernels/loop/parameter_update.hpp"

#include <algorithm>

#include "core/dispatch.hpp"
#include "core/span.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/simd/half_runs.hpp"

#define EAGRE_SIMD_SOURCE "kernels/loop/parameter_update.cpp"
#include "kernels/simd/simd.hpp"
// These follow `simd.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_math.hpp"
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// One vector's worth of a parameter and of its buffers. The tail runs through the same formula as the rest,
// so that an element's result does not depend on where threads divide the work.
template <class T, class Lanes>
struct UpdatedLanes {
  using V = Vec<T>;

  HWY_INLINE V load(const void* array) const { return lanes.load(static_cast<const T*>(array)); }
  HWY_INLINE V store(void* array, V value) const {
    lanes.store(static_cast<T*>(array), value);
    return value;
  }

  HWY_INLINE bool has(size_t buffer) const { return arrays.buffers[buffer] != nullptr; }
  HWY_INLINE V get(size_t buffer) const { return load(arrays.buffers[buffer]); }
  HWY_INLINE V set(size_t buffer, V value) const { return store(arrays.buffers[buffer], value); }

  // The average for a weight whose gradient has become zero would decay into the subnormal numbers and stay
  // there, where many CPUs compute a hundred times more slowly.
  HWY_INLINE V set_decaying(size_t buffer, V value) const {
    return set(buffer, choose(abs(value) < std::numeric_limits<T>::min(), 0.0, value));
  }

  HWY_INLINE V root_of(size_t buffer) const {
    return choose(get(buffer) < 0, -get(buffer), sqrt(get(buffer)));
  }

  // Sets a buffer of squares to `kept` times itself plus `share * term^2`, and returns its root, to which the
  // caller adds `eps`.
  HWY_INLINE V add_square(size_t buffer, double kept, double share, V term, double eps) const {
    using Limits = std::numeric_limits<T>;
    const V square = multiply_add(share * term, term, kept * get(buffer));
    // A square that underflows is not missed beside any ordinary `eps`.
    const double least = eps * eps * Limits::epsilon() > Limits::min() ? 0 : Limits::min();
    const auto is_beyond = [least](V value)
                               EAGRE_SIMD_LAMBDA { return (value < least) | (value > Limits::max()); };
    const Mask<T> needs_root = (get(buffer) < 0) | is_beyond(square);
    if (!any_lane(needs_root)) [[likely]]
      return sqrt(set(buffer, square));
    const V root = hypot(std::sqrt(kept) * root_of(buffer), std::sqrt(share) * term);
    set(buffer, choose(needs_root, choose(is_beyond(root * root), -root, root * root), square));
    return choose(needs_root, root, sqrt(square));
  }

  const UpdateArrays& arrays;
  Lanes lanes;
};

// Each returns the new value of the parameter `p`, given its gradient `g`.

template <class V, class At>
HWY_INLINE V updated(const SgdRule& rule, V p, V g, const At& at) {
  if (at.has(0)) {
    const V velocity = at.set_decaying(0, rule.momentum * at.get(0) + rule.gradient_share * g);
    g = rule.nesterov ? g + rule.momentum * velocity : velocity;
  }
  return p - rule.lr * g;
}

template <class V, class At>
HWY_INLINE V updated(const AdamRule& rule, V p, V g, const At& at) {
  V mean = at.set_decaying(0, multiply_add(V::splat(1 - rule.beta1), g, rule.beta1 * at.get(0)));
  if (rule.gradient_share != 0) mean = rule.mean_share * mean + rule.gradient_share * g;
  V root = at.add_square(1, rule.beta2, 1 - rule.beta2, g, rule.eps);
  if (at.has(2)) {
    const V peak = at.root_of(2);
    at.set(2, choose(peak > root, at.get(2), at.get(1)));
    root = at_least(root, peak);
  }
  const V scale = multiply_add(root, V::splat(rule.root_correction), V::splat(rule.eps));
  return multiply_add(mean / scale, V::splat(-rule.step_size), rule.shrink * p);
}

template <class V, class At>
HWY_INLINE V updated(const RmspropRule& rule, V p, V g, const At& at) {
  V root = at.add_square(0, rule.alpha, 1 - rule.alpha, g, rule.eps);
  if (at.has(1)) {
    // The mean square less the squared mean would cancel for a steady gradient, and go negative.
    const V surprise = g - at.get(1);
    at.set_decaying(1, at.get(1) + (1 - rule.alpha) * surprise);
    root = at.add_square(3, rule.alpha, rule.alpha * (1 - rule.alpha), surprise, rule.eps);
  }
  const V scaled = g / (root + rule.eps);
  return p - rule.lr * (at.has(2) ? at.set_decaying(2, rule.momentum * at.get(2) + scaled) : scaled);
}

template <class V, class At>
HWY_INLINE V updated(const AdagradRule& rule, V p, V g, const At& at) {
  return p - rule.lr * (g / (at.add_square(0, 1, 1, g, rule.eps) + rule.eps));
}

template <class V, class At>
HWY_INLINE V updated(const AdadeltaRule& rule, V p, V g, const At& at) {
  const V least = V::splat(rule.root_of_eps);
  const V root = at.add_square(0, rule.rho, 1 - rule.rho, g, rule.root_of_eps);
  const V step = hypot(at.root_of(1), least) * (g / hypot(root, least));
  at.add_square(1, rule.rho, 1 - rule.rho, step, rule.root_of_eps);
  return p - rule.lr * step;
}

template <class Rule, class At>
HWY_INLINE void update_lanes(const Rule& rule, const At& at) {
  const auto p = at.load(at.arrays.parameter);
  auto g = rule.gradient.sign * at.load(at.arrays.gradient);
  if (rule.gradient.weight_decay != 0) g = g + rule.gradient.weight_decay * p;
  at.store(at.arrays.parameter, updated(rule, p, g, at));
}

// The copies cannot alias the arrays, which lets the compiler keep them in registers.
template <class Rule, class T>
HWY_FLATTEN void update_range(const Rule& rule, const UpdateArrays& arrays, int64_t begin, int64_t end) {
  for_each_vector<T>(begin, end, [rule, arrays](auto lanes) EAGRE_SIMD_LAMBDA {
    update_lanes(rule, UpdatedLanes<T, decltype(lanes)>{arrays, lanes});
  });
}

template <class Rule>
void update_part(const Rule& rule, const UpdateArrays& arrays, int64_t begin, int64_t end) {
  (arrays.dtype == kFloat32 ? update_range<Rule, float> : update_range<Rule, double>)(rule, arrays, begin,
                                                                                      end);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

using core::impl;
using core::TensorImpl;

bool is_laid_out_like(const TensorImpl& tensor, const TensorImpl& model) {
  if (tensor.dtype != model.dtype) return false;
  if (tensor.contiguous && model.contiguous) return true;
  for (size_t dim = 0; dim < model.sizes.size(); ++dim) {
    if (model.sizes[dim] > 1 && tensor.strides[dim] != model.strides[dim]) return false;
  }
  return true;
}

Tensor copy_like(const Tensor& values, const TensorImpl& model, IntArrayRef strides) {
  Tensor result = core::placeholder(model.sizes, model.dtype);
  core::allocate(result, strides);
  result.copy_(values);
  return result;
}

void* prepare_buffer(std::string_view op, Tensor& buffer, const TensorImpl& model) {
  if (!buffer.defined()) {
    buffer = copy_like(core::constant(0, model.dtype), model, model.strides);
  } else if (!(impl(buffer).sizes == model.sizes)) {
    fail(op, "a parameter's shape has changed from ", impl(buffer).sizes, " to ", model.sizes,
         " since its last step; make a new optimiser");
  } else if (!is_laid_out_like(impl(buffer), model)) {
    buffer = copy_like(buffer, model, model.strides);
  }
  return core::data<std::byte>(buffer);
}

// Steps in float32, a tile at a time, and rounds the parameter and its buffers once.
void update_halves(const UpdateArrays& arrays, int64_t begin, int64_t end,
                   core::FunctionRef<void(const UpdateArrays&)> update) {
  float parameter[kWideTile], gradient[kWideTile], buffers[kMostUpdateBuffers][kWideTile];
  UpdateArrays wide{parameter, gradient, {}, 0, kFloat32};
  core::SmallVector<std::pair<uint16_t*, float*>, 1 + kMostUpdateBuffers> written;
  written.push_back({static_cast<uint16_t*>(arrays.parameter), parameter});
  for (size_t i = 0; i < kMostUpdateBuffers; ++i) {
    if (arrays.buffers[i] == nullptr) continue;
    wide.buffers[i] = buffers[i];
    written.push_back({static_cast<uint16_t*>(arrays.buffers[i]), buffers[i]});
  }
  for (; begin < end; begin += kWideTile) {
    wide.count = std::min(kWideTile, end - begin);
    widen(gradient, static_cast<const uint16_t*>(arrays.gradient) + begin, arrays.dtype, wide.count);
    for (const auto& [halves, tile] : written) widen(tile, halves + begin, arrays.dtype, wide.count);
    update(wide);
    for (const auto& [halves, tile] : written) round_to(arrays.dtype, halves + begin, tile, wide.count);
  }
}

}  // namespace

template <class Rule>
void ParameterUpdates<Rule>::add(const Rule& rule, const Tensor& parameter, const Tensor& gradient,
                                 std::array<Tensor*, kMostUpdateBuffers> buffers) {
  const TensorImpl* target = &impl(parameter);
  // The parts of a complex number are parameters of their own.
  const Dtype dtype = real_type_of(target->dtype);
  const int64_t count = target->numel * (is_complex(target->dtype) ? 2 : 1);
  if (!is_floating_point(dtype)) core::fail_dtype(op_, dtype);
  if (!target->contiguous && !core::is_dense(target->sizes, target->strides)) {
    stand_ins_.emplace_back(parameter,
                            copy_like(parameter, *target, core::contiguous_strides(target->sizes)));
    target = &impl(stand_ins_.back().second);
  }
  UpdateArrays arrays{target->data_as<std::byte>(), core::data<std::byte>(gradient), {}, count, dtype};
  if (!is_laid_out_like(impl(gradient), *target))
    arrays.gradient = impl(gradient_copies_.emplace_back(copy_like(gradient, *target, target->strides))).data;
  for (size_t i = 0; i < kMostUpdateBuffers; ++i) {
    if (buffers[i] != nullptr) arrays.buffers[i] = prepare_buffer(op_, *buffers[i], *target);
  }
  jobs_.push_back({rule, arrays, elements_});
  elements_ += arrays.count;
}

template <class Rule>
bool ParameterUpdates<Rule>::are_disjoint() const {
  std::vector<std::pair<uintptr_t, uintptr_t>> spans;
  spans.reserve(jobs_.size());
  for (const auto& [rule, arrays, start] : jobs_) {
    const auto first = reinterpret_cast<uintptr_t>(arrays.parameter);
    spans.emplace_back(first, first + static_cast<size_t>(arrays.count) * element_size(arrays.dtype));
  }
  std::sort(spans.begin(), spans.end());
  const auto overlap = [](const auto& lower, const auto& upper) { return upper.first < lower.second; };
  return std::adjacent_find(spans.begin(), spans.end(), overlap) == spans.end();
}

// The range counts the elements of all jobs, laid end to end.
template <class Rule>
void ParameterUpdates<Rule>::run_range(int64_t begin, int64_t end) const {
  const auto update = EAGRE_SIMD_BEST(update_part<Rule>);
  const auto is_before = [begin](const Job& job) { return job.start + job.arrays.count <= begin; };
  for (auto job = std::partition_point(jobs_.begin(), jobs_.end(), is_before);
       job != jobs_.end() && job->start < end; ++job) {
    const int64_t first = std::max<int64_t>(begin - job->start, 0);
    const int64_t last = std::min(end - job->start, job->arrays.count);
    if (core::is_half(job->arrays.dtype)) {
      update_halves(job->arrays, first, last,
                    [&](const UpdateArrays& wide) { update(job->rule, wide, 0, wide.count); });
    } else {
      update(job->rule, job->arrays, first, last);
    }
  }
}

template <class Rule>
void ParameterUpdates<Rule>::run() {
  const core::Span span([this](core::Activity& activity) {
    activity.name = op_;
    for (const Job& job : jobs_) {
      const UpdateArrays& arrays = job.arrays;
      const int64_t buffers = std::ssize(arrays.buffers) - std::ranges::count(arrays.buffers, nullptr);
      // The gradient is read, and the rest is read and written.
      activity.bytes += (3 + 2 * buffers) * arrays.count * static_cast<int64_t>(element_size(arrays.dtype));
    }
  });
  // Parameters that share memory are updated one after the other.
  if (elements_ < 2 * core::kTaskElements || !are_disjoint()) {
    run_range(0, elements_);
  } else {
    core::parallel_for(elements_, core::kTaskElements,
                       [&](int64_t begin, int64_t end) { run_range(begin, end); });
  }
  for (const auto& [parameter, stand_in] : stand_ins_) copy(parameter, stand_in);
}

template class ParameterUpdates<SgdRule>;
template class ParameterUpdates<AdamRule>;
template class ParameterUpdates<RmspropRule>;
template class ParameterUpdates<AdagradRule>;
template class ParameterUpdates<AdadeltaRule>;

}  // namespace eagre::kernels
#endif
