#include "toolkit/data/prefetcher.hpp"

#include <system_error>

#include "core/failure.hpp"

namespace eagre::data {

Prefetcher::Prefetcher(std::function<Item(int64_t)> make, int64_t first, int64_t end, int64_t workers,
                       int64_t lead)
    : make_(std::move(make)), next_to_make_(first), next_to_take_(first), end_(end), lead_(lead) {
  try {
    for (int64_t i = 0; i < workers && first + i < end; ++i)
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  } catch (const std::system_error& error) {
    fail("DataLoader", "cannot start ", workers, " workers: ", error.what());
  }
}

void Prefetcher::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_work = [this] { return next_to_make_ < end_ && next_to_make_ - next_to_take_ < lead_; };
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    const int64_t index = next_to_make_++;
    std::packaged_task<Item()> task([this, index] { return make_(index); });
    started_.emplace(index, task.get_future());
    lock.unlock();
    changed_.notify_all();
    task();
    lock.lock();
  }
}

Prefetcher::Item Prefetcher::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return started_.contains(next_to_take_); });
  std::future<Item> item = std::move(started_.extract(next_to_take_++).mapped());
  lock.unlock();
  changed_.notify_all();
  return item.get();
}

}  // namespace eagre::data
