// A loader's iterator. A batch is counted when it is read or passed over, never ahead of that, so the
// loader's cursor is right for a checkpoint at any moment.
#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "toolkit/data/epoch.hpp"
#include "toolkit/data/prefetcher.hpp"

namespace eagre::data {

class __attribute__((visibility("hidden"))) LoaderBase::Pass::State {
 public:
  explicit State(std::shared_ptr<Progress> loader) : loader_(std::move(loader)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (loader_->loop == this) leave(*loader_);
  }

  void* batch() {
    if (!batch_ && stage_ == Stage::Peek) peek();
    if (!batch_ && !is_over()) take();
    if (!batch_) fail(kLoader, "there is no batch left in this epoch");
    return batch_.get();
  }

  void advance() {
    if (is_over()) return;
    if (!batch_) take();
    batch_ = nullptr;
    end_if_exhausted();
  }

  bool is_over() {
    if (stage_ == Stage::Peek) start_loop();
    if (stage_ == Stage::Loop && loader_->loop != this) refuse_overtaken();
    return stage_ == Stage::Over;
  }

 private:
  enum class Stage : uint8_t { Peek, Loop, Over };

  [[noreturn]] static void refuse_overtaken() {
    fail(kLoader,
         "another loop over this loader has begun, or its state was loaded; give each loop its own loader");
  }

  // Ends the running loop before its epoch is over.
  static void leave(Progress& loader) {
    if (static_cast<const State*>(std::exchange(loader.loop, nullptr))->has_taken_)
      loader.cursor = loader.cursor.next_epoch();
  }

  void peek() {
    Cursor& cursor = loader_->cursor;
    seen_ = peeked_ = cursor;
    epoch_.emplace(loader_->source, peeked_, records_gradients_);
    if (peeked_.position >= epoch_->size())
      epoch_.emplace(loader_->source, peeked_ = peeked_.next_epoch(), records_gradients_);
    if (epoch_->size() == 0) fail(kLoader, "there is no batch left in this epoch");
    batch_ = epoch_->make(peeked_.position++);
    if (cursor.position == 0 && loader_->loop == nullptr) ++cursor.peeks;
  }

  void start_loop() {
    Cursor& cursor = loader_->cursor;
    if (batch_) {
      if (loader_->loop != nullptr || cursor.seed != seen_.seed || cursor.epoch != seen_.epoch ||
          cursor.position != seen_.position)
        refuse_overtaken();
      cursor = peeked_;
      has_taken_ = true;
    } else {
      if (loader_->loop != nullptr) leave(*loader_);
      if (cursor.position == 0) cursor.peeks = 0;
      epoch_.emplace(loader_->source, cursor, records_gradients_);
    }
    const LoaderOptions& options = loader_->source.options;
    const int64_t batches = epoch_->size();
    if (const int64_t workers = std::min(options.num_workers, batches); workers > 0) {
      prefetcher_.emplace([this](int64_t batch) { return epoch_->make(batch); }, cursor.position, batches,
                          workers, workers * std::min(options.prefetch_factor, batches));
    }
    loader_->loop = this;
    stage_ = Stage::Loop;
    if (!batch_) end_if_exhausted();
  }

  void take() {
    try {
      batch_ = prefetcher_ ? prefetcher_->take() : epoch_->make(loader_->cursor.position);
    } catch (...) {
      end_epoch();
      throw;
    }
    has_taken_ = true;
    ++loader_->cursor.position;
  }

  void end_if_exhausted() {
    if (loader_->cursor.position >= epoch_->size()) end_epoch();
  }

  void end_epoch() {
    stage_ = Stage::Over;
    loader_->loop = nullptr;
    loader_->cursor = loader_->cursor.next_epoch();
  }

  const std::shared_ptr<Progress> loader_;
  const bool records_gradients_ = is_grad_enabled();
  Stage stage_ = Stage::Peek;
  bool has_taken_ = false;
  // Where the loader stood at the peek, and where it stands if the peek turns out to start a loop.
  Cursor seen_, peeked_;
  std::shared_ptr<void> batch_;
  std::optional<Epoch> epoch_;
  std::optional<Prefetcher> prefetcher_;  // Last, so that its workers stop before the epoch goes.
};

LoaderBase::Pass::Pass(const LoaderBase& loader) : state_(std::make_shared<State>(loader.progress_)) {}

void* LoaderBase::Pass::batch() const { return state_->batch(); }
void LoaderBase::Pass::advance() { state_->advance(); }
bool LoaderBase::Pass::is_over() const { return state_->is_over(); }

}  // namespace eagre::data
