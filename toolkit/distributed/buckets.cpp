#include "toolkit/distributed/buckets.hpp"

#include "eagre/ops/creation.hpp"

namespace eagre::distributed {

Buckets::Buckets(TensorList parameters, int64_t bucket_bytes) : places_(parameters.size()) {
  for (size_t index = parameters.size(); index-- > 0;) {
    const Tensor& parameter = parameters[index];
    if (!parameter.requires_grad()) continue;
    const Dtype dtype = promote_types(parameter.dtype(), kFloat32);
    if (buckets_.empty() || buckets_.back().dtype != dtype ||
        buckets_.back().length * static_cast<int64_t>(element_size(dtype)) >= bucket_bytes)
      buckets_.push_back({.dtype = dtype});
    Bucket& bucket = buckets_.back();
    places_[index] = {.bucket = buckets_.size() - 1, .offset = bucket.length};
    bucket.parameters.push_back(index);
    bucket.length += parameter.numel();
  }
  for (Bucket& bucket : buckets_) {
    bucket.sums = empty({bucket.length}, bucket.dtype);
    for (const size_t index : bucket.parameters) {
      const Tensor& parameter = parameters[index];
      places_[index].sum =
          bucket.sums.narrow(0, places_[index].offset, parameter.numel()).view(parameter.sizes());
    }
  }
}

int64_t Buckets::bytes() const {
  size_t all = 0;
  for (const Bucket& bucket : buckets_) all += bucket.sums.nbytes();
  return static_cast<int64_t>(all);
}

bool Buckets::add(size_t parameter, const Tensor& gradient, double weight) {
  Place& place = places_[parameter];
  if (!place.sum.defined() || place.bucket < started_) return false;
  if (!std::exchange(place.has_gradient, true)) place.sum.zero_();
  place.sum.add_(gradient.detach().to(place.sum.dtype()), weight);
  return true;
}

void Buckets::close(size_t parameter) {
  Place& place = places_[parameter];
  if (!std::exchange(place.is_closed, true)) ++buckets_[place.bucket].closed;
}

void Buckets::start_next(std::string_view op) {
  Bucket& bucket = buckets_[started_++];
  for (const size_t index : bucket.parameters) {
    if (!places_[index].has_gradient) places_[index].sum.zero_();
  }
  bucket.transfer.emplace(Transfer::all_reduce(op, bucket.sums, MPI_SUM, &Job::buckets));
}

void Buckets::advance(std::string_view op) {
  while (started_ < buckets_.size() && buckets_[started_].closed == buckets_[started_].parameters.size())
    start_next(op);
  // One call moves every transfer along, so polling stops at the first that is still under way.
  for (size_t index = 0; index < started_; ++index) {
    if (!buckets_[index].transfer->poll()) return;
  }
}

void Buckets::start_all(std::string_view op) {
  while (started_ < buckets_.size()) start_next(op);
}

Tensor Buckets::total(size_t parameter) {
  const Place& place = places_[parameter];
  return buckets_[place.bucket]
      .transfer->wait()
      .narrow(0, place.offset, place.sum.numel())
      .view_as(place.sum);
}

void Buckets::clear() {
  for (Bucket& bucket : buckets_) {
    bucket.transfer->wait();
    bucket.transfer.reset();
    bucket.closed = 0;
  }
  for (Place& place : places_) place.has_gradient = place.is_closed = false;
  started_ = 0;
}

}  // namespace eagre::distributed
