#include "core/threads/task_graph.hpp"

#include <atomic>
#include <random>
#include <thread>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using eagre::core::kLargeWork, eagre::core::kLeastSharedWork, eagre::core::TaskGraph;

TEST_CASE("each task runs once, after all that it waits for", "[threads]") {
  const testing::ThreadCount threads(GENERATE(1, 3, 16));
  std::minstd_rand random(1);
  for (int round = 0; round < 50; ++round) {
    constexpr int kTasks = 40;
    TaskGraph graph;
    std::vector<std::vector<int>> awaited(kTasks);
    std::vector<TaskGraph::Cost> costs;
    for (int task = 0; task < kTasks; ++task) {
      const float time = std::array{0.0F, 2 * kLeastSharedWork, 2 * kLargeWork}[random() % 3];
      costs.push_back({time, time > kLargeWork});
      graph.add(time);
      for (auto edges = task == 0 ? 0 : random() % 3; edges > 0; --edges)
        graph.wait_for(awaited[task].emplace_back(random() % task));
    }
    std::vector<int> runs(kTasks);
    std::atomic<int> early = 0;
    graph.run([&](int task) { return costs[task]; },
              [&](int task) {
                for (const int earlier : awaited[task]) early += 1 - runs[earlier];
                std::this_thread::yield();
                ++runs[task];
              });
    REQUIRE(early == 0);
    REQUIRE(runs == std::vector<int>(kTasks, 1));
  }
}

TEST_CASE("the earliest failure of a task reaches the caller, and stops only what waits for it",
          "[threads]") {
  const testing::ThreadCount threads(GENERATE(1, 3));
  TaskGraph graph;
  for (int task = 0; task < 5; ++task) graph.add(kLeastSharedWork * static_cast<float>(task + 1));
  graph.wait_for(1);
  std::vector<int> runs(5);
  const auto body = [&](int task) {
    ++runs[task];
    if (task == 1 || task == 3) throw std::runtime_error(std::to_string(task));
  };
  CHECK_THROWS_WITH(graph.run([](int /*task*/) { return TaskGraph::Cost{kLeastSharedWork}; }, body), "1");
  CHECK(runs == std::vector{1, 1, 1, 1, 0});
}
