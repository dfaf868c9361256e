// What all distributions share, and the base for a user's own.
#pragma once

#include <memory>

#include "eagre/tensor.hpp"

namespace eagre::distributions {

/// A parameter given as a tensor or as a number, which takes the dtype of the other parameter.
class TensorOrNumber {
 public:
  TensorOrNumber(Tensor tensor) : tensor_(std::move(tensor)), is_number_(false) {}
  TensorOrNumber(double number) : number_(number) {}

  /// The value as a tensor that goes with `other`.
  Tensor beside(const TensorOrNumber& other) const;
  Tensor alone() const { return beside(*this); }

 private:
  Tensor tensor_;
  double number_ = 0;
  bool is_number_ = true;
};

/// A batch of distributions, to which the parameters broadcast. A sample has the shape `sample_shape +
/// batch_shape() + event_shape()`. Constructors refuse parameters outside their domain, and `log_prob` values
/// outside the support. What a distribution does not have, such as a closed form of its entropy, is an error.
class Distribution {
 public:
  virtual ~Distribution();

  std::string_view name() const { return name_; }
  IntArrayRef batch_shape() const { return batch_shape_; }
  IntArrayRef event_shape() const { return event_shape_; }

  /// A sample through which no gradient flows, or one through which gradients reach the parameters.
  Tensor sample(IntArrayRef sample_shape = {}) const;
  Tensor rsample(IntArrayRef sample_shape = {}) const;
  virtual bool has_rsample() const { return true; }

  virtual Tensor log_prob(const Tensor& value) const = 0;
  virtual Tensor entropy() const;
  virtual Tensor mean() const;
  virtual Tensor variance() const;
  virtual Tensor stddev() const;
  /// The chance of at most `value`, and the inverse of that.
  virtual Tensor cdf(const Tensor& value) const;
  virtual Tensor icdf(const Tensor& chance) const;

 protected:
  /// The name must outlive the distribution, as a literal does.
  explicit Distribution(std::string_view name) : name_(name) {}
  Distribution(const Distribution&) = default;
  Distribution& operator=(const Distribution&) = default;

  void set_shapes(IntArrayRef batch, IntArrayRef event = {});
  /// The whole shape of a sample.
  std::vector<int64_t> shape_of(IntArrayRef sample_shape) const;

 private:
  /// Serves both `sample` and `rsample`.
  virtual Tensor draw(IntArrayRef sample_shape) const = 0;

  std::string_view name_;
  std::vector<int64_t> batch_shape_, event_shape_;
};

/// A copy of a distribution of any type, as a part of another.
class AnyDistribution {
 public:
  template <std::derived_from<Distribution> Held>
  AnyDistribution(const Held& distribution)
      : held_(static_cast<const Distribution*>(new Held(distribution))) {}

  const Distribution& operator*() const { return *held_; }
  const Distribution* operator->() const { return held_.get(); }

 private:
  std::shared_ptr<const Distribution> held_;
};

/// The Kullback-Leibler divergence: the mean under `p` of `log p - log q`. It is known for two distributions
/// of one kind, other than `StudentT`, mixtures and transformed ones, and for `Uniform` from `Normal`.
Tensor kl_divergence(const Distribution& p, const Distribution& q);

}  // namespace eagre::distributions
