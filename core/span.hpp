// Timed stretches of work, for profilers. While none listens, a span costs one load and two branches.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "core/scope.hpp"

namespace eagre::core {

/// What a span covers. It starts with the cell and the backward pass of the span around it.
struct Activity {
  enum class Kind : uint8_t {
    Op,
    Task,     ///< Another thread's share of an op.
    Context,  ///< Not reported. It says where the spans inside it belong.
  };

  Kind kind = Kind::Op;
  std::string name;
  /// The code that computed a product or a convolution.
  std::string implementation;
  int64_t bytes = 0;
  int64_t flops = 0;
  Scope* cell = nullptr;
  /// Within a backward pass, a scope that stands for the pass and encloses `cell`.
  Ref<Scope> pass;
  /// For a run of a plan, the cell of each record.
  std::vector<Scope*> origins;

  /// The span around this one, which for a task is on another thread.
  const Activity* parent = nullptr;
  /// It is a piece of an op that counts its own arithmetic or runs on another thread, so totals leave it out.
  bool is_inside_op = false;
  /// By `nanoseconds_now`. `nested` is the part that other ops on this thread took.
  int64_t start = 0, end = 0, nested = 0;

  Activity* previous = nullptr;  ///< What this thread was doing before.
  Scope* thread_scope = nullptr;
};

class SpanListener {
 public:
  /// Called on the thread that did the work, when it ends. No two calls overlap.
  virtual void on_span(const Activity& activity) = 0;

 protected:
  ~SpanListener() = default;
};

void add_listener(SpanListener& listener);
/// Once it returns, `listener` is not called again.
void remove_listener(SpanListener& listener);

int64_t nanoseconds_now();

/// Times the rest of the enclosing block.
class [[nodiscard]] Span {
 public:
  /// `describe(Activity&)` is called only if someone listens.
  template <class Describe>
  explicit Span(const Describe& describe) {
    if (is_heard_.load(std::memory_order_relaxed)) [[unlikely]]
      activity_ = open(innermost(), describe);
  }
  /// A task of `owner`, which is the `innermost` of the thread that hands out the tasks.
  static Span task_of(const Activity* owner) { return Span(owner == nullptr ? nullptr : open_task(*owner)); }

  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (activity_ != nullptr) [[unlikely]]
      close(activity_);
  }

  static bool is_heard() { return is_heard_.load(std::memory_order_relaxed); }
  /// Null if no one listens.
  Activity* activity() const { return activity_; }
  /// What this thread is doing, or null.
  static const Activity* innermost();
  /// Names, in parts, the implementation of what this thread is doing. The first to be named counts.
  static void ran_with(std::initializer_list<std::string_view> name) {
    if (is_heard_.load(std::memory_order_relaxed)) [[unlikely]]
      note_implementation(name);
  }

 private:
  friend class Listeners;

  explicit Span(Activity* activity) : activity_(activity) {}
  [[gnu::cold]] static Activity* open(const Activity* parent, FunctionRef<void(Activity&)> describe);
  [[gnu::cold]] static void note_implementation(std::initializer_list<std::string_view> name);
  static Activity* open_task(const Activity& owner);
  [[gnu::cold]] static void close(Activity* activity) noexcept;

  static inline constinit std::atomic<bool> is_heard_ = false;
  Activity* activity_ = nullptr;
};

}  // namespace eagre::core
