#include "core/threads/task_graph.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "core/span.hpp"
#include "core/thread_state.hpp"
#include "core/threads/crew.hpp"
#include "core/threads/first_failure.hpp"
#include "core/threads/float_settings.hpp"
#include "core/threads/spin.hpp"

namespace eagre::core {

class TaskGraph::Run {
 public:
  Run(TaskGraph& graph, FunctionRef<Cost(Task)> cost_of, FunctionRef<void(Task)> body)
      : graph_(graph), cost_of_(cost_of), body_(body) {
    ready_.reserve(graph.nodes_.size());
    for (Task task = 0; task < graph.size(); ++task) {
      if (graph.nodes_[task].missing == 0) make_ready(task);
    }
  }

  void lead() {
    std::unique_lock lock(mutex_);
    while (!ready_.empty() || running_ > 0) {
      if (const std::optional<Ready> small = take_small()) {
        run_one(*small, lock);
      } else if (running_ > 0) {
        wait_for_progress(lock);
      } else {
        const Ready large = take(std::ranges::min_element(ready_, {}, &Ready::task));
        lock.unlock();
        crew_.recall(errand_);
        lock.lock();
        run_one(large, lock);
      }
    }
    lock.unlock();
    crew_.recall(errand_);
    failure_.rethrow();
  }

 private:
  struct Ready {
    Task task;
    Cost cost;
  };

  struct Help {
    void operator()() const { run.help(); }
    Run& run;
  };

  void help() {
    const Override state(thread_state(), {.grad_enabled = false, .scope = scope_});
    const FloatSettings own = settings_.install();
    const Span span = Span::task_of(activity_);
    std::unique_lock lock(mutex_);
    // A lone task is left to a leader that waits, whose loops can then have this thread.
    while (!leader_waits_ || ready_.size() > 1) {
      const std::optional<Ready> small = take_small();
      if (!small) break;
      run_one(*small, lock);
    }
    own.install();
  }

  // A large task that will be done before the present path ends has no need of all threads.
  void make_ready(Task task) {
    Cost cost = cost_of_(task);
    cost.is_large = cost.is_large && cost.time > path_ahead_;
    ready_.push_back({task, cost});
    if (!cost.is_large) shared_time_ += cost.time;
  }

  Ready take(Ready* entry) {
    const Ready taken = *entry;
    if (!taken.cost.is_large) shared_time_ -= taken.cost.time;
    ready_.erase_at(entry - ready_.begin());
    return taken;
  }

  // A trifle goes first, since others may wait for it.
  std::optional<Ready> take_small() {
    Ready* best = std::ranges::max_element(ready_, {}, [this](const Ready& entry) {
      return std::tuple(!entry.cost.is_large, entry.cost.time < kLeastSharedWork,
                        graph_.nodes_[entry.task].path);
    });
    return best == ready_.end() || best->cost.is_large ? std::nullopt : std::optional(take(best));
  }

  // Help that is called during a trifle would take the critical path to another core.
  void run_one(Ready taken, std::unique_lock<SpinMutex>& lock) {
    const auto [task, cost] = taken;
    const bool is_trifle = cost.time < kLeastSharedWork;
    if (const Nanoseconds path = graph_.nodes_[task].path; path > 0) path_ahead_ = path;
    const int idle_helpers = std::max(errand_.out() - running_++, 0);
    const bool wants_help =
        !is_trifle && shared_time_ >= kLeastSharedWork * static_cast<Nanoseconds>(idle_helpers + 1);
    lock.unlock();
    if (wants_help) crew_.send(errand_);
    const bool has_succeeded = try_body(task);
    lock.lock();
    --running_;
    for (int edge = graph_.nodes_[task].first_edge; has_succeeded && edge != kNoEdge;) {
      const auto [successor, next] = graph_.edges_[edge];
      if (--graph_.nodes_[successor].missing == 0) make_ready(successor);
      edge = next;
    }
    finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  bool try_body(Task task) {
    try {
      body_(task);
      return true;
    } catch (...) {
      failure_.capture(task);
      return false;
    }
  }

  void wait_for_progress(std::unique_lock<SpinMutex>& lock) {
    const int seen = finished_.load(std::memory_order_relaxed);
    leader_waits_ = true;
    lock.unlock();
    wait_until([&] { return finished_.load(std::memory_order_relaxed) != seen; });
    lock.lock();
    leader_waits_ = false;
  }

  TaskGraph& graph_;
  const FunctionRef<Cost(Task)> cost_of_;
  const FunctionRef<void(Task)> body_;
  Crew& crew_ = current_crew();
  const FloatSettings settings_ = FloatSettings::of_this_thread();
  Scope* const scope_ = thread_state().scope;
  const Activity* const activity_ = Span::innermost();
  const Help help_{*this};
  Crew::Errand errand_{help_};
  FirstFailure failure_;

  SpinMutex mutex_;
  SmallVector<Ready, 64> ready_;
  Nanoseconds shared_time_ = 0;  // Of the ready tasks that a helper may take.
  Nanoseconds path_ahead_ = 0;   // Of the task with a weight that was taken last.
  int running_ = 0;
  bool leader_waits_ = false;
  std::atomic<int> finished_ = 0;
};

TaskGraph::Task TaskGraph::add(Nanoseconds weight) {
  nodes_.push_back({weight});
  return size() - 1;
}

void TaskGraph::wait_for(Task earlier) {
  int& first = nodes_[earlier].first_edge;
  if (first != kNoEdge && edges_[first].successor == size() - 1) return;
  edges_.push_back({size() - 1, first});
  first = static_cast<int>(edges_.size()) - 1;
  ++nodes_.back().missing;
}

void TaskGraph::run(FunctionRef<Cost(Task)> cost_of, FunctionRef<void(Task)> body) {
  TaskGraph graph = std::exchange(*this, {});
  for (Task task = graph.size(); task-- > 0;) {
    Nanoseconds after = 0;
    for (int edge = graph.nodes_[task].first_edge; edge != kNoEdge; edge = graph.edges_[edge].next)
      after = std::max(after, graph.nodes_[graph.edges_[edge].successor].path);
    graph.nodes_[task].path += after;
  }
  Run(graph, cost_of, body).lead();
}

}  // namespace eagre::core
