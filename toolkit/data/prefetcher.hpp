#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#pragma GCC visibility push(hidden)
namespace eagre::data {

/// Makes the items from `first` up to `end` on background threads, and hands them over in order.
///
/// The threads are its own rather than the arena's, because they may block on files.
class Prefetcher {
 public:
  using Item = std::shared_ptr<void>;

  /// At most `lead` items are made before they are taken.
  Prefetcher(std::function<Item(int64_t)> make, int64_t first, int64_t end, int64_t workers, int64_t lead);

  /// Waits for the next item, of which there must be one. Throws what making it threw.
  Item take();

 private:
  void work(const std::stop_token& stop);

  std::function<Item(int64_t)> make_;
  int64_t next_to_make_, next_to_take_, end_, lead_;
  std::map<int64_t, std::future<Item>> started_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::jthread> workers_;  // Last, so that they are joined before the rest is destroyed.
};

}  // namespace eagre::data
#pragma GCC visibility pop
