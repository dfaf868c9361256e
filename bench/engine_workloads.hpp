// The workloads whose cost lies in the engine, compiled against `BENCH_TRAIN` in place of `bench::train`.
#pragma once

// clang-format off
namespace bench {
namespace elementwise { using BENCH_TRAIN; }
namespace ensemble { using BENCH_TRAIN; }
namespace lstm { using BENCH_TRAIN; }
namespace pinn { using BENCH_TRAIN; }
namespace policy_mlp { using BENCH_TRAIN; }
namespace tiny_ops { using BENCH_TRAIN; }
namespace tree_lstm { using BENCH_TRAIN; }
}  // namespace bench
// clang-format on

// NOLINTBEGIN(bugprone-suspicious-include)
#include "workloads/elementwise.cpp"
#include "workloads/ensemble.cpp"
#include "workloads/lstm.cpp"
#include "workloads/pinn.cpp"
#include "workloads/policy_mlp.cpp"
#include "workloads/tiny_ops.cpp"
#include "workloads/tree_lstm.cpp"
// NOLINTEND(bugprone-suspicious-include)
