#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {

Independent::Independent(AnyDistribution base, int64_t reinterpreted_batch_ndims)
    : Distribution("Independent"), base_(std::move(base)), dims_(reinterpreted_batch_ndims) {
  const IntArrayRef batch = base_->batch_shape();
  if (dims_ < 0 || dims_ > std::ssize(batch))
    fail(name(), "cannot take ", dims_, " dims from the batch shape ", batch);
  set_shapes(all_but_last(batch, dims_), joined(batch.slice(batch.size() - dims_), base_->event_shape()));
}

Tensor Independent::draw(IntArrayRef sample_shape) const { return any_sample(*base_, sample_shape); }
Tensor Independent::log_prob(const Tensor& value) const { return sum_of_last(base_->log_prob(value), dims_); }
Tensor Independent::entropy() const { return sum_of_last(base_->entropy(), dims_); }
Tensor Independent::mean() const { return base_->mean(); }
Tensor Independent::variance() const { return base_->variance(); }
Tensor Independent::stddev() const { return base_->stddev(); }

MixtureSameFamily::MixtureSameFamily(Categorical mixture, AnyDistribution components)
    : Distribution("MixtureSameFamily"), mixture_(std::move(mixture)), components_(std::move(components)) {
  const IntArrayRef batch = components_->batch_shape(), choices = mixture_.logits().sizes();
  if (batch.empty() || batch.back() != choices.back() ||
      IntArrayRef(common_shape(name(), batch, choices)) != batch) {
    fail(name(), "expected a mixture whose logits have the components' batch shape ", batch,
         ", or are shared along its leading dims, got ", choices);
  }
  set_shapes(all_but_last(batch), components_->event_shape());
}

Tensor MixtureSameFamily::draw(IntArrayRef sample_shape) const {
  // Members of the batch that share their odds still choose for themselves.
  const Categorical each({.logits = mixture_.logits().expand(components_->batch_shape())});
  const Tensor choices = each.sample(sample_shape);
  const int64_t dim = choices.dim();
  const Tensor index =
      choices.reshape(joined(choices.sizes(), std::vector<int64_t>(event_shape().size() + 1, 1)));
  return components_->sample(sample_shape).take_along_dim(index, dim).squeeze(dim);
}

Tensor MixtureSameFamily::log_prob(const Tensor& value) const {
  require_event(*this, value);
  return (components_->log_prob(value.unsqueeze(-1 - std::ssize(event_shape()))) + mixture_.logits())
      .logsumexp(-1);
}

Tensor MixtureSameFamily::average(const Tensor& of_components) const {
  const Tensor shares = mixture_.probs();
  const std::vector<int64_t> sizes = joined(shares.sizes(), std::vector<int64_t>(event_shape().size(), 1));
  return (shares.reshape(sizes) * of_components).sum(-1 - std::ssize(event_shape()));
}

Tensor MixtureSameFamily::mean() const { return average(components_->mean()); }

Tensor MixtureSameFamily::variance() const {
  const Tensor offsets = components_->mean() - mean().unsqueeze(-1 - std::ssize(event_shape()));
  return average(components_->variance() + offsets.square());
}

Tensor MixtureSameFamily::cdf(const Tensor& value) const {
  return average(components_->cdf(value.unsqueeze(-1)));
}

}  // namespace eagre::distributions
