// What graphs, records and plans know about an op.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/shape.hpp"
#include "core/small_vector.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ir {

class Primitive;

/// The static options of a call, such as a dimension or a flag. They are part of plan keys, so anything that
/// may vary without bound (a size, an index, a scalar) is an input instead: see `core::ints` and
/// `core::constant`.
using Attributes = core::SmallVector<int64_t, 4>;

/// The borrowed inputs of a call. An optional input that was left out is undefined.
class Inputs {
 public:
  Inputs(const Tensor* const* items, size_t count) : items_(items), count_(count) {}

  size_t size() const { return count_; }
  const Tensor& operator[](size_t index) const { return *items_[index]; }
  const Tensor& back() const { return *items_[count_ - 1]; }
  /// The inputs from `start` on.
  Inputs from(size_t start) const { return {items_ + start, count_ - start}; }
  std::vector<Tensor> vec() const;

 private:
  const Tensor* const* items_;
  size_t count_;
};

/// Where the results of a call go. It is not a `std::span`, which would draw `std::apply` into calls of
/// `apply`.
class Outputs {
 public:
  Outputs(Tensor* items, size_t count) : items_(items), count_(count) {}
  template <class Container>
  requires std::is_same_v<typename Container::value_type, Tensor> Outputs(Container& tensors)
      : Outputs(tensors.data(), tensors.size()) {}

  size_t size() const { return count_; }
  Tensor* data() const { return items_; }
  Tensor* begin() const { return items_; }
  Tensor* end() const { return items_ + count_; }
  Tensor& operator[](size_t index) const { return items_[index]; }

 private:
  Tensor* items_;
  size_t count_;
};

struct Call {
  const Primitive& primitive;
  IntArrayRef attributes;
  Inputs inputs;
  /// Bit `i` says that the caller is done with input `i`, whose memory a result may take if no one shares it.
  uint32_t spare = 0;
};

/// What a gradient rule is given, and where it puts its results.
struct Backward {
  IntArrayRef attributes;
  TensorList inputs;
  TensorList outputs;
  /// One for each differentiable output. With several outputs some may be undefined, but never all.
  TensorList output_gradients;
  /// For a primitive that broadcasts, the dimensions of the output along which each input is repeated.
  ArrayRef<core::DimSet> broadcast_dims;
  ArrayRef<uint8_t> wanted;
  /// One for each input, with that input's shape and dtype. Left undefined, a gradient is absent.
  std::span<Tensor> input_gradients;

  const Tensor& dy() const { return output_gradients[0]; }
  const Tensor& y() const { return outputs[0]; }
  bool wants(size_t input) const { return wanted[input] != 0; }
  void set(size_t input, Tensor gradient) const { input_gradients[input] = std::move(gradient); }
};

/// The calls that `vmap` maps over their first dimension. Defined where batching rules are run.
struct Batching;

/// When a gradient rule runs.
enum class Rule : uint8_t {
  /// Once, on placeholders whose sizes it cannot read. Its ops become part of plans, and a record saves
  /// exactly the values that they read.
  Traced,
  /// At each backward pass, on real tensors, with any op and any size at hand. It ends a segment.
  Late,
  /// Never: the results do not require a gradient.
  None,
};

/// The strides that results show. With any but the first, the kernel is lent the true strides of its inputs,
/// and may lay out each result as it likes, in dense memory of its own: see `ops/layout.hpp`.
enum class Layout : uint8_t {
  AsComputed,
  RowMajor,
  LikeInputs,     ///< The order of the first input that is not broadcast.
  LikeAllImages,  ///< Channels-last if every input of the result's rank is, or else row-major.
  LikeAnyImage,   ///< Channels-last if one is.
};

struct Traits {
  Rule rule = Rule::Traced;
  /// For a late rule, bit masks of the inputs and outputs whose data it reads. The others arrive as
  /// placeholders. The top bit stands for all later ones too.
  uint32_t reads_inputs = UINT32_MAX;
  uint32_t reads_outputs = 0;
  uint8_t outputs = 1;
  /// How many of the last outputs are by-products, such as indices or statistics, that take no gradient.
  uint8_t auxiliary_outputs = 0;
  /// Each result element depends on the matching element of each input, so calls can be fused.
  bool elementwise = false;
  /// Its array inputs are broadcast to the shape of the result.
  bool broadcasts = false;
  /// The results share the memory of the first input, wherever they can.
  bool view = false;
  /// Two equal calls give different results, so they are never merged or repeated.
  bool random = false;
  /// The result is mostly zeros, and `accumulate` adds it to a sum without making it.
  bool accumulates = false;
  Layout layout = Layout::AsComputed;
  /// Its kernel is a user's, so it stays on the calling thread, and may draw any number of times.
  bool runs_user_code = false;

  /// Whether a call can move the random stream.
  constexpr bool may_draw() const { return random || runs_user_code; }
};

/// A vector loop over `count` adjacent elements of each operand. `output` may be one of the inputs.
using ElementKernel = void (*)(void* output, const void* const* inputs, int64_t count);

/// An op that the engine does not look inside. Each has one constant instance: see `ops::kPrimitive`.
class Primitive {
 public:
  std::string_view name() const { return name_; }
  constexpr const Traits& traits() const { return traits_; }

  /// The shape rule: checks the call, and makes a placeholder for each result. It reads no elements and no
  /// strides. By default there is one result, like the first input.
  virtual void infer(const Call& call, Outputs outputs) const;

  /// The kernel: gives each placeholder memory, in a layout of its choice, and fills it. Inputs have any
  /// strides. Recording is off, and the calling thread may be a worker.
  virtual void compute(const Call& call, Outputs outputs) const = 0;

  /// The gradient rule, written in ordinary ops. The default reports that there is none.
  virtual void gradient(const Backward& backward) const;

  /// The batching rule. The default returns false, which makes `vmap` loop.
  virtual bool batch(Batching& batching) const;

  /// The floating-point operations that a call takes, where that far exceeds its size; otherwise 0.
  virtual int64_t flops(const Call& call) const;

  /// With the trait `accumulates`: adds the result of `call` to `sum` in place. `sum` is dense, in any order.
  virtual void accumulate(const Call& call, const Tensor& sum) const;

  /// With the trait `elementwise`: the loop for a call whose last input has this dtype, or null if there is
  /// none.
  virtual ElementKernel element_kernel(Dtype input, IntArrayRef attributes) const;

 protected:
  constexpr explicit Primitive(std::string_view name, Traits traits = {}) : name_(name), traits_(traits) {}
  ~Primitive() = default;

 private:
  std::string_view name_;
  Traits traits_;
};

}  // namespace eagre::ir
