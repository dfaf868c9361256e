#include "engine/record/recomputation.hpp"

#include <map>

namespace eagre::engine {
namespace {

struct Holders {
  using Key = std::pair<const core::TensorImpl*, const Recomputation*>;

  std::mutex mutex;
  std::map<Key, std::weak_ptr<Recomputation>> by_capture;
  std::atomic<size_t> count = 0;  // Spares the lock to programs without checkpoints.
};

// Never destroyed, so that graphs may live in static variables.
Holders& holders() {
  static auto* const instance = new Holders;
  return *instance;
}

}  // namespace

void Recomputation::before_overwrite(const Tensor& target) {
  Holders& all = holders();
  if (all.count == 0) return;
  const core::TensorImpl* owner = &core::impl(owner_of(target));
  std::vector<std::weak_ptr<Recomputation>> found;
  {
    const std::scoped_lock lock(all.mutex);
    for (auto entry = all.by_capture.lower_bound({owner, nullptr});
         entry != all.by_capture.end() && entry->first.first == owner; ++entry)
      found.push_back(entry->second);
  }
  for (const std::weak_ptr<Recomputation>& holder : found) {
    if (const auto alive = holder.lock()) alive->run_before_write(target);
  }
}

void Recomputation::hold_captures(std::vector<Tensor> owners) {
  captures_ = std::move(owners);
  const std::scoped_lock lock(holders().mutex);
  for (const Tensor& owner : captures_) holders().by_capture[{&core::impl(owner), this}] = weak_from_this();
  holders().count = holders().by_capture.size();
}

// The tensors go after the lock, since their histories may own other checkpoints.
void Recomputation::release_captures() {
  const std::vector<Tensor> released = std::exchange(captures_, {});
  const std::scoped_lock lock(holders().mutex);
  for (const Tensor& owner : released) holders().by_capture.erase({core::TensorImpl::of(owner), this});
  holders().count = holders().by_capture.size();
}

}  // namespace eagre::engine
