#include "eagre_torch/data/loader.hpp"

#include <mutex>
#include <numeric>

#include "eagre/data/loader.hpp"

namespace torch::data {

FullDataLoaderOptions::FullDataLoaderOptions(const DataLoaderOptions& options)
    : batch_size(options.batch_size()),
      workers(options.workers()),
      max_jobs(options.max_jobs().value_or(2 * workers)),
      enforce_ordering(options.enforce_ordering()),
      drop_last(options.drop_last()) {
  if (batch_size == 0) torch::detail::fail("DataLoader", "expected a positive batch_size");
  if (workers > 0 && options.timeout())
    torch::detail::fail("DataLoader", "Eagre's workers have no timeout; leave it out");
}

namespace detail {

// Eagre's loader needs to know its size, and a sampler may never end. So it is given a run of jobs at a time,
// as a dataset whose examples are whole batches.
class Pass::Workers {
 public:
  Workers(size_t count, size_t max_jobs)
      : idle_(count),
        options_{.num_workers = static_cast<int64_t>(count),
                 .prefetch_factor = static_cast<int64_t>(std::max<size_t>(max_jobs / count, 1))} {
    std::iota(idle_.begin(), idle_.end(), 0);
  }

  std::shared_ptr<void> take(const std::function<Job()>& next_job) {
    if (place_) ++*place_;
    if (!place_ || *place_ == Loader::end()) start_run(next_job);
    return *place_ == Loader::end() ? nullptr : std::move(**place_);
  }

 private:
  using Loader = eagre::data::DataLoader<std::shared_ptr<void>>;

  // Long enough that the pause between runs does not show.
  static constexpr size_t kRunLength = 1024;

  struct Run {
    int64_t size() const { return std::ssize(jobs); }
    std::shared_ptr<void> get(int64_t index) const { return workers->run(jobs[index]); }
    std::shared_ptr<void> get_batch(IntArrayRef indices) const { return get(indices[0]); }

    Workers* workers;
    std::vector<Job> jobs;
  };

  void start_run(const std::function<Job()>& next_job) {
    place_.reset();
    std::vector<Job> jobs;
    while (!is_exhausted_ && jobs.size() < kRunLength) {
      Job job = next_job();
      is_exhausted_ = !job;
      if (job) jobs.push_back(std::move(job));
    }
    Loader loader(Run{this, std::move(jobs)}, options_);
    place_.emplace(loader);
  }

  std::shared_ptr<void> run(const Job& job) {
    size_t worker = 0;
    {
      const std::scoped_lock lock(mutex_);
      worker = idle_.back();
      idle_.pop_back();
    }
    const auto give_back = [this](const size_t* done) {
      const std::scoped_lock lock(mutex_);
      idle_.push_back(*done);
    };
    const std::unique_ptr<size_t, decltype(give_back)> held(&worker, give_back);
    return job(worker);
  }

  std::mutex mutex_;
  std::vector<size_t> idle_;
  eagre::data::LoaderOptions options_;
  bool is_exhausted_ = false;
  optional<Loader::Iterator> place_;  // Last, so that its threads stop before the rest goes.
};

Pass::Pass(std::function<Job()> next_job, size_t workers, size_t max_jobs)
    : next_job_(std::move(next_job)),
      workers_(workers > 0 ? std::make_unique<Workers>(workers, max_jobs) : nullptr) {}

Pass::~Pass() = default;

void* Pass::batch() {
  if (batch_) return batch_->get();
  if (workers_) {
    try {
      batch_ = workers_->take(next_job_);
    } catch (...) {
      close();  // The rest of the run is lost, so the epoch must not go on as if it were whole.
      throw;
    }
  } else {
    const Job job = next_job_();
    batch_ = job ? job(0) : nullptr;
  }
  if (*batch_ == nullptr) close();
  return batch_->get();
}

void Pass::advance() { batch_.reset(); }

void Pass::close() {
  workers_ = nullptr;
  next_job_ = [] { return Job(); };
}

}  // namespace detail
}  // namespace torch::data
