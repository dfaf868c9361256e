#include "toolkit/distributed/job.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "eagre/distributed.hpp"
#include "eagre/runtime.hpp"
#include "toolkit/distributed/agreement.hpp"
#include "toolkit/distributed/failure.hpp"
#include "toolkit/distributed/random_streams.hpp"

namespace eagre::distributed {
namespace {

constexpr std::string_view kRun = "distributed::run";
// A launcher drops the output that it has not yet forwarded when a job is aborted.
constexpr std::chrono::milliseconds kTimeToForwardOutput{100};

struct Process {
  std::optional<Job> job;
  bool owns_mpi = false;
  // A forked child inherits the exit handler, but is no rank.
  pid_t id = getpid();
};

Process& process() {
  static Process instance;
  return instance;
}

Job& running_job(std::string_view op) {
  if (!process().job) refuse(op, "there is no job; call this within distributed::run");
  return *process().job;
}

[[noreturn]] void end_job(const std::string& reason) {
  const Job& failed = *process().job;
  std::cout.flush();
  std::fflush(nullptr);
  std::fputs(text("error on rank ", failed.rank, " of ", failed.size, ": ", reason, "\n").c_str(), stderr);
  std::this_thread::sleep_for(kTimeToForwardOutput);
  process().job.reset();
  process().owns_mpi = false;
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

void leave_mpi() {
  if (getpid() != process().id) return;
  if (process().job) end_job("the program exited in the middle of the job");
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (process().owns_mpi && !is_finalized) MPI_Finalize();
}

// Eagre's own threads never call MPI, but MPI has to allow for their being there.
void check_thread_level() {
  int level = MPI_THREAD_SINGLE, is_main = 0;
  check_mpi(kRun, MPI_Query_thread(&level));
  if (level < MPI_THREAD_FUNNELED) {
    refuse(kRun, "MPI runs at the thread level MPI_THREAD_SINGLE, but Eagre has threads of its own; ",
           process().owns_mpi ? "use an MPI that provides" : "replace MPI_Init by MPI_Init_thread with",
           " MPI_THREAD_FUNNELED");
  }
  check_mpi(kRun, MPI_Is_thread_main(&is_main));
  if (level == MPI_THREAD_FUNNELED && !is_main) {
    refuse(kRun,
           "at the thread level MPI_THREAD_FUNNELED only the thread that started MPI may call it; run the ",
           "job on that thread, or first call MPI_Init_thread with MPI_THREAD_SERIALIZED");
  }
}

// MPI starts only once in a process, so it stays up until the exit, for any later job.
void start_mpi() {
  int is_initialized = 0, is_finalized = 0, thread_support = 0;
  MPI_Initialized(&is_initialized);
  MPI_Finalized(&is_finalized);
  if (is_finalized) refuse(kRun, "the program has already called MPI_Finalize");
  if (!is_initialized) {
    check_mpi(kRun, MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_support));
    process().owns_mpi = true;
  }
  [[maybe_unused]] static const int registered = std::atexit(leave_mpi);
  check_thread_level();
}

MPI_Comm copy_of_world() {
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(kRun, MPI_Comm_dup(MPI_COMM_WORLD, &copy));
  check_mpi(kRun, MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN));
  return copy;
}

// Under the launcher of another MPI, each process would train alone and take itself for rank 0.
void check_launcher(const Job& started) {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* processes = std::getenv(variable);
    if (processes == nullptr) continue;
    if (started.size > 1 || std::strtol(processes, nullptr, 10) <= 1) return;
    refuse(kRun, variable, " says that ", processes,
           " processes were started, but MPI sees only one; use the ",
           "mpirun of the MPI that Eagre was built with, or give srun the --mpi option that this MPI needs");
  }
}

// How many ranks, this one included, may run on a core that this one may run on.
int ranks_on_these_cores(const Job& started) {
  MPI_Comm host = MPI_COMM_NULL;
  check_mpi(kRun, MPI_Comm_split_type(started.calls, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  int neighbours = 0;
  MPI_Comm_size(host, &neighbours);
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof(own), &own) != 0) {
    CPU_ZERO(&own);
    CPU_SET(0, &own);
  }
  std::vector<cpu_set_t> masks(neighbours);
  check_mpi(kRun, MPI_Allgather(&own, sizeof(own), MPI_BYTE, masks.data(), sizeof(own), MPI_BYTE, host));
  MPI_Comm_free(&host);
  return static_cast<int>(std::ranges::count_if(masks, [&own](cpu_set_t mask) {
    CPU_AND(&mask, &mask, &own);
    return CPU_COUNT(&mask) > 0;
  }));
}

void take_part(Job& started, const std::function<void()>& body) {
  MPI_Comm_rank(MPI_COMM_WORLD, &started.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &started.size);
  check_launcher(started);
  started.calls = copy_of_world();
  started.buckets = copy_of_world();
  share_default_seed(kRun);

  const int threads = get_num_threads(), sharers = ranks_on_these_cores(started);
  const char* chosen = std::getenv("EAGRE_NUM_THREADS");
  if (chosen == nullptr || *chosen == '\0') set_num_threads(std::max(1, threads / sharers));
  body();
  // A rank that returns early meets the others' next collective here, which would otherwise wait for it.
  agree("the end of distributed::run");
  set_num_threads(threads);

  MPI_Comm_free(&started.buckets);
  MPI_Comm_free(&started.calls);
}

}  // namespace

Job& job(std::string_view op) {
  Job& running = running_job(op);
  if (running.thread != std::this_thread::get_id())
    refuse(op, "only the thread that called distributed::run may communicate");
  if (running.is_broken) refuse(op, "an earlier exchange failed half-way, so the job cannot go on");
  return running;
}

void check_mpi(std::string_view op, int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> message{};
  int length = 0;
  MPI_Error_string(status, message.data(), &length);
  refuse(op, "MPI failed, perhaps because another rank has died: ", message.data());
}

void run(const std::function<void()>& body, JobOptions options) {
  if (process().job) refuse(kRun, "a job is already running");
  if (!(options.timeout_seconds > 0))
    refuse(kRun, "expected a positive timeout_seconds, got ", options.timeout_seconds);
  start_mpi();
  try {
    take_part(process().job.emplace(Job{.timeout_seconds = options.timeout_seconds}), body);
  } catch (const std::exception& error) {
    end_job(error.what());
  } catch (...) {
    end_job("an exception that is no std::exception");
  }
  process().job.reset();
}

int rank() { return running_job("rank").rank; }
int world_size() { return running_job("world_size").size; }

}  // namespace eagre::distributed
