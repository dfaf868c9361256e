#include "eagre_torch/nn/linear.hpp"

#include "eagre/nn/linear.hpp"
#include "toolkit/torch/native.hpp"

namespace torch::nn {
namespace {

eagre::nn::Linear fresh(const LinearOptions& options) {
  return {options.in_features(), options.out_features(), {.bias = options.bias()}};
}

eagre::nn::Bilinear fresh(const BilinearOptions& options) {
  return {options.in1_features(), options.in2_features(), options.out_features(), {.bias = options.bias()}};
}

eagre::nn::Embedding fresh_table(const auto& options) {
  return {options.num_embeddings(), options.embedding_dim(), {.padding_idx = options.padding_idx()}};
}

// Readies `weight` for a lookup, and returns the padding row counted from the start.
optional<int64_t> prepare(const Tensor& weight, const Tensor& indices, const auto& options) {
  if (options.max_norm()) eagre::embedding_renorm_(weight, indices, *options.max_norm(), options.norm_type());
  const optional<int64_t> row = options.padding_idx();
  if (row && (*row < -weight.size(0) || *row >= weight.size(0)))
    detail::fail("embedding", "padding_idx ", *row, " is not one of the ", weight.size(0), " rows");
  return row && *row < 0 ? *row + weight.size(0) : row;
}

Tensor look_up(const Tensor& weight, const Tensor& indices, const auto& options) {
  return eagre::embedding(weight, indices, prepare(weight, indices, options).value_or(-1));
}

Tensor look_up_bags(const Tensor& weight, const Tensor& indices, const Tensor& offsets, const Tensor& shares,
                    const auto& options) {
  return eagre::embedding_bag(weight, indices, offsets, options.mode().name, shares,
                              options.include_last_offset(), prepare(weight, indices, options));
}

}  // namespace

Tensor functional::embedding(const Tensor& input, const Tensor& weight, const EmbeddingFuncOptions& options) {
  return look_up(weight, input, options);
}

Tensor functional::embedding_bag(const Tensor& input, const Tensor& weight,
                                 const EmbeddingBagFuncOptions& options) {
  return look_up_bags(weight, input, options.offsets(), options.per_sample_weights(), options);
}

Embedding Embedding::from_pretrained(const Tensor& embeddings,
                                     const EmbeddingFromPretrainedOptions& options) {
  Embedding layer(EmbeddingOptions(embeddings.size(0), embeddings.size(-1))
                      ._weight(embeddings)
                      .padding_idx(options.padding_idx())
                      .max_norm(options.max_norm())
                      .norm_type(options.norm_type()));
  layer->weight.requires_grad_(!options.freeze());
  return layer;
}

namespace detail {

void Affine::reset() { adopt_weights(*this, fresh(options)); }
void Affine::reset_parameters() { refill(*this, fresh(options)); }

Tensor Affine::forward(const Tensor& input) const {
  const eagre::CellGuard cell = open_cell();
  return eagre::linear(input, weight, bias);
}

void BilinearForm::reset() { adopt_weights(*this, fresh(options)); }
void BilinearForm::reset_parameters() { refill(*this, fresh(options)); }

Tensor BilinearForm::forward(const Tensor& input1, const Tensor& input2) const {
  const eagre::CellGuard cell = open_cell();
  return eagre::bilinear(input1, input2, weight, bias);
}

template <class Options>
void Table<Options>::reset() {
  const Options& given = this->options;
  const std::array<int64_t, 2> sizes = {given.num_embeddings(), given.embedding_dim()};
  if (given._weight().defined() && given._weight().sizes() != sizes)
    fail("Embedding", "expected a weight of shape ", IntArrayRef(sizes), ", got ", given._weight().sizes());
  // A handle of its own keeps a clone, which starts from the same options, apart from its original.
  weight = this->register_parameter(
      "weight", given._weight().defined() ? given._weight().detach() : Tensor(fresh_table(given).weight));
}

template <class Options>
void Table<Options>::reset_parameters() {
  refill(*this, fresh_table(this->options));
}

template struct Table<EmbeddingOptions>;
template struct Table<EmbeddingBagOptions>;

Tensor Lookup::forward(const Tensor& indices) const {
  const eagre::CellGuard cell = open_cell();
  return look_up(weight, indices, options);
}

Tensor BagLookup::forward(const Tensor& indices, const Tensor& offsets,
                          const Tensor& per_sample_weights) const {
  const eagre::CellGuard cell = open_cell();
  return look_up_bags(weight, indices, offsets, per_sample_weights, options);
}

}  // namespace detail
}  // namespace torch::nn
