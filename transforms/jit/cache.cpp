// The traces of a jitted function, and the checks that one still stands for what its C++ code would do.
#include <algorithm>
#include <list>

#include "core/hash.hpp"
#include "eagre/jit.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre {

bool is_tracing() { return core::thread_state().interpreter != nullptr; }

namespace detail {
namespace {

using core::impl;

// Enough for a few shapes in each mode. A function that sees more is better run eagerly.
constexpr size_t kMostTraces = 64;

std::atomic<uint64_t> flipped_switches = 0;

// All traces share one handle for a tensor, so it has no other owner once the user has let go of it.
std::shared_ptr<const Tensor> shared_handle(const Tensor& tensor) {
  struct Registry {
    std::mutex mutex;
    std::unordered_map<const core::TensorImpl*, std::weak_ptr<const Tensor>> handles;
    size_t sweep_at = 0;
  };
  // Never destroyed, so that jitted functions work in static destructors.
  static auto* const registry = new Registry;
  const std::scoped_lock lock(registry->mutex);
  if (registry->handles.size() >= registry->sweep_at) {
    std::erase_if(registry->handles, [](const auto& entry) { return entry.second.expired(); });
    registry->sweep_at = 2 * registry->handles.size() + kMostTraces;
  }
  std::weak_ptr<const Tensor>& known = registry->handles[&impl(tensor)];
  std::shared_ptr<const Tensor> handle = known.lock();
  if (!handle) known = handle = std::make_shared<const Tensor>(tensor);
  return handle;
}

struct Capture {
  // A variable that has been assigned another tensor shows as an old one that no one else holds.
  bool is_current() const {
    const core::TensorImpl& now = impl(*tensor);
    return !now.has_one_owner() && now.dtype == impl(type).dtype && now.sizes == impl(type).sizes &&
           tensor->requires_grad() == requires_grad;
  }

  std::shared_ptr<const Tensor> tensor;
  Tensor type;
  bool requires_grad;
};

struct Entry {
  std::vector<uint64_t> key;
  engine::TracedFunction function;
  std::vector<Capture> captures;
  Packed structure;
};

void add_signature(Leaves& arguments) {
  const core::ThreadState& state = core::thread_state();
  std::vector<uint64_t>& words = arguments.words;
  words.insert(words.end(),
               {flipped_switches.load(), uint64_t{state.grad_enabled}, uint64_t{state.inference}});
  for (const Tensor& tensor : arguments.tensors) {
    const core::TensorImpl& header = impl(tensor);
    words.push_back(header.sizes.size() << 16U | static_cast<uint64_t>(header.dtype) << 1U |
                    uint64_t{tensor.requires_grad()});
    words.insert(words.end(), header.sizes.begin(), header.sizes.end());
  }
}

std::shared_ptr<const Entry> trace(const Leaves& arguments, const std::function<Packed(TensorList)>& body) {
  engine::Trace::Outcome outcome = engine::Trace::of(arguments.tensors, body);
  Entry entry{arguments.words, std::move(outcome.function), {}, std::move(outcome.structure)};
  for (const Tensor& tensor : outcome.captured)
    entry.captures.push_back({shared_handle(tensor), core::placeholder_like(tensor), tensor.requires_grad()});
  return std::make_shared<const Entry>(std::move(entry));
}

}  // namespace

// The one used last comes first.
class JitCache::Entries {
 public:
  std::shared_ptr<const Entry> find(const std::vector<uint64_t>& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
      return entry->key == key && std::ranges::all_of(entry->captures, &Capture::is_current);
    });
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return *found;
  }

  void insert(std::shared_ptr<const Entry> entry) {
    const auto is_abandoned = [](const Capture& capture) { return impl(*capture.tensor).has_one_owner(); };
    const std::scoped_lock lock(mutex_);
    entries_.remove_if([&](const auto& old) { return std::ranges::any_of(old->captures, is_abandoned); });
    entries_.push_front(std::move(entry));
    if (entries_.size() > kMostTraces) entries_.pop_back();
    ++traces;
  }

  std::atomic<int64_t> traces = 0;

 private:
  std::mutex mutex_;
  std::list<std::shared_ptr<const Entry>> entries_;
};

JitCache::JitCache() : entries_(std::make_unique<Entries>()) {}
JitCache::~JitCache() = default;

int64_t JitCache::traces() const { return entries_->traces; }

JitCache::Results JitCache::call(Leaves& arguments, const std::function<Packed(TensorList)>& body) {
  add_signature(arguments);
  std::shared_ptr<const Entry> entry = entries_->find(arguments.words);
  if (!entry) entries_->insert(entry = trace(arguments, body));
  std::vector<Tensor> inputs = std::move(arguments.tensors);
  inputs.reserve(inputs.size() + entry->captures.size());
  for (const Capture& capture : entry->captures) inputs.push_back(*capture.tensor);
  return {{entry, &entry->structure}, entry->function(std::move(inputs))};
}

void note_flipped(const void* identity) {
  flipped_switches ^= core::mix(1, reinterpret_cast<uintptr_t>(identity));
}

bool is_making_graph() { return engine::Trace::innermost() != nullptr; }

uint64_t identity_of(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(core::TensorImpl::of(tensor));
}

}  // namespace detail
}  // namespace eagre
