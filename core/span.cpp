#include "core/span.hpp"

#include <chrono>
#include <memory>
#include <mutex>

#include "core/thread_state.hpp"

namespace eagre::core {

class Listeners {
 public:
  // Never destroyed, so that ops work in static destructors.
  static Listeners& instance() {
    static auto* const listeners = new Listeners;
    return *listeners;
  }

  void set(SpanListener& listener, bool listens) {
    const std::scoped_lock lock(mutex_);
    std::erase(all_, &listener);
    if (listens) all_.push_back(&listener);
    Span::is_heard_ = !all_.empty();
  }

  void tell(const Activity& activity) {
    const std::scoped_lock lock(mutex_);
    for (SpanListener* listener : all_) listener->on_span(activity);
  }

 private:
  std::mutex mutex_;
  std::vector<SpanListener*> all_;
};

namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local Activity* current = nullptr;

}  // namespace

void add_listener(SpanListener& listener) { Listeners::instance().set(listener, true); }
void remove_listener(SpanListener& listener) { Listeners::instance().set(listener, false); }

int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const Activity* Span::innermost() { return current; }

void Span::note_implementation(std::initializer_list<std::string_view> name) {
  if (current == nullptr || !current->implementation.empty()) return;
  for (const std::string_view part : name) current->implementation += part;
}

Activity* Span::open(const Activity* parent, FunctionRef<void(Activity&)> describe) {
  auto activity = std::make_unique<Activity>();
  activity->cell = activity->thread_scope = thread_state().scope;
  if (parent != nullptr) {
    // A cell that was entered since the parent began, by a hook for instance, is where the work belongs.
    if (parent->thread_scope == activity->thread_scope) activity->cell = parent->cell;
    activity->pass = parent->pass;
    activity->parent = parent;
    activity->is_inside_op =
        parent->is_inside_op || parent->flops > 0 || parent->kind == Activity::Kind::Task;
  }
  describe(*activity);
  activity->previous = std::exchange(current, activity.get());
  activity->start = nanoseconds_now();
  return activity.release();
}

Activity* Span::open_task(const Activity& owner) {
  if (current == &owner) return nullptr;
  return open(&owner, [&](Activity& task) {
    task.kind = owner.kind == Activity::Kind::Context ? Activity::Kind::Context : Activity::Kind::Task;
    task.name = owner.name;
  });
}

void Span::close(Activity* activity) noexcept {
  const std::unique_ptr<Activity> ended(activity);
  ended->end = nanoseconds_now();
  current = ended->previous;
  const bool is_reported = ended->kind != Activity::Kind::Context;
  try {
    if (is_reported) Listeners::instance().tell(*ended);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): losing a span beats ending the program.
  }
  // The time of reporting is nobody's.
  if (current != nullptr) current->nested += is_reported ? nanoseconds_now() - ended->start : ended->nested;
}

}  // namespace eagre::core
