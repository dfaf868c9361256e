#include "ops/batching.hpp"

#include <algorithm>

#include "eagre/ops/view.hpp"
#include "ops/apply.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::ir {
namespace {

bool is_array(const Tensor& value) {
  return value.defined() && core::impl(value).kind == core::ValueKind::Array;
}

core::Shape batch_sizes(int64_t size, IntArrayRef sample) {
  core::Shape sizes{size};
  sizes.append(sample);
  return sizes;
}

}  // namespace

Tensor Batching::repeated(const Tensor& shared) const {
  return expand(shared, batch_sizes(size, shared.sizes()));
}

Tensor Batching::input(size_t index) const {
  if (is_mapped(index)) return batches[index];
  return is_array(call.inputs[index]) ? repeated(call.inputs[index]) : call.inputs[index];
}

core::SmallVector<Tensor, 8> Batching::inputs() const {
  core::SmallVector<Tensor, 8> values;
  for (size_t i = 0; i < call.inputs.size(); ++i) values.push_back(input(i));
  return values;
}

Tensor Batching::merged(size_t index) const {
  return is_array(call.inputs[index]) ? flatten(input(index), 0, 1) : call.inputs[index];
}

Tensor Batching::aligned(size_t index, int64_t rank) const {
  if (!is_mapped(index)) return call.inputs[index];
  return ops::insert_dims(batches[index], core::first_dims(rank - call.inputs[index].dim()) << 1U);
}

Tensor Batching::expanded(size_t index, IntArrayRef sizes) const {
  if (call.inputs[index].sizes() == sizes) return input(index);
  return expand(aligned(index, std::ssize(sizes)), batch_sizes(size, sizes));
}

Tensor Batching::result_shape() const { return core::ints(batch_sizes(size, samples[0].sizes())); }

Attributes Batching::shifted_dims(size_t count) const {
  Attributes attributes(call.attributes);
  for (size_t i = 0; i < count; ++i) ++attributes[i];
  return attributes;
}

Attributes Batching::shifted_sets(size_t count) const {
  Attributes attributes(call.attributes);
  for (size_t i = 0; i < count; ++i) attributes[i] *= 2;
  return attributes;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it fills the results.
bool Batching::finish(TensorList values) {
  std::ranges::copy(values, results.begin());
  return true;
}

bool Batching::repeat(IntArrayRef attributes, TensorList arguments) {
  core::SmallVector<const Tensor*, 8> items;
  for (const Tensor& argument : arguments) items.push_back(&argument);
  ops::apply({call.primitive, attributes, {items.data(), items.size()}}, results);
  return true;
}

bool Batching::over_merged_dim() {
  core::SmallVector<Tensor, 8> values;
  for (size_t i = 0; i < call.inputs.size(); ++i) values.push_back(merged(i));
  return repeat(values);
}

bool Batching::by_broadcasting() {
  core::SmallVector<Tensor, 8> values;
  for (size_t i = 0; i < call.inputs.size(); ++i) values.push_back(aligned(i));
  return repeat(values);
}

}  // namespace eagre::ir
