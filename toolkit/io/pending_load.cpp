#include "toolkit/io/pending_load.hpp"

#include <algorithm>

#include "eagre/autograd.hpp"
#include "eagre/data/loader.hpp"
#include "eagre/ops/creation.hpp"
#include "toolkit/nn/restoration.hpp"

namespace eagre::io {
namespace {

// Up to this size a state is simply held in memory.
constexpr size_t kLargestHeldState = size_t{16} << 20U;
// Below this size a tensor costs less to hold than to read twice.
constexpr size_t kSmallestPiecewiseTensor = size_t{16} << 10U;
// A piece of so many elements stays in the second-level cache.
constexpr int64_t kPieceElements = int64_t{1} << 16U;

// Visits small views that cover `tensor` in row-major order.
void for_each_piece(const Tensor& tensor, const std::function<void(const Tensor&)>& visit) {
  if (tensor.numel() <= kPieceElements) return visit(tensor);
  const int64_t rows = kPieceElements / (tensor.numel() / tensor.size(0));
  for (int64_t row = 0; row < tensor.size(0); row += std::max<int64_t>(rows, 1))
    for_each_piece(rows == 0 ? tensor.select(0, row) : tensor.slice(0, row, row + rows), visit);
}

bool can_be_read_into(const StoredTensor& stored, const Tensor& target) {
  return stored.fault.empty() && target.sizes() == IntArrayRef(stored.sizes) && target.is_contiguous() &&
         target.is_floating_point() == is_floating_point(stored.type.dtype()) &&
         target.is_complex() == is_complex(stored.type.dtype()) && stored.dense_order();
}

}  // namespace

PendingLoad::PendingLoad(Stateful& receiver, StoredTensors stored, bool loads_in_place)
    : receiver_(&receiver), stored_(std::move(stored)) {
  const NoGradGuard no_grad;
  for (const auto& [key, tensor] : stored_)
    state_[key] = tensor.fault.empty() ? empty({}, tensor.type.dtype()).expand(tensor.sizes) : Tensor();
  if (loads_in_place) choose_piecewise();
  StateCheck check(state_, [this](const std::string& key) { return fetch(key); });
  receiver.check_state(check);
  faults_ = check.faults();
  for (const std::string& key : faults_.unexpected_keys) state_.erase(key);
  if (!faults_.invalid_entries.empty()) return;
  for (const auto& entry : state_) {
    if (!piecewise_keys_.contains(entry.first)) fetch(entry.first);
  }
}

void PendingLoad::choose_piecewise() {
  const StateDict targets = receiver_->state_view();
  size_t total = 0;
  for (const auto& entry : targets) total += entry.second.nbytes();
  is_large_ = total > kLargestHeldState;
  if (!is_large_) return;
  std::vector<Piecewise> candidates;
  for (const auto& [key, target] : targets) {
    const auto stored = stored_.find(key);
    if (stored != stored_.end() && target.nbytes() >= kSmallestPiecewiseTensor &&
        can_be_read_into(stored->second, target))
      candidates.push_back({key, target});
  }
  for (Piecewise& entry : candidates) {
    const auto is_twin = [&](const Piecewise& other) { return is_same_view(entry.target, other.target); };
    entry.checksum = rehearse(entry, std::ranges::count_if(candidates, is_twin) > 1);
    const auto twin = std::ranges::find_if(piecewise_, is_twin);
    // The check of the state compares in full those twins that seem to differ.
    if (twin != piecewise_.end() && twin->checksum != entry.checksum) continue;
    if (twin == piecewise_.end()) piecewise_.push_back(entry);
    piecewise_keys_.insert(entry.key);
    state_[entry.key] = entry.target;
  }
}

void PendingLoad::read_pieces(const Piecewise& entry,
                              const std::function<void(const Tensor&, const Tensor&)>& use) const {
  const StoredTensor& stored = stored_.at(entry.key);
  const std::unique_ptr<ByteStream> stream = stored.open();
  for_each_piece(entry.target.permute(*stored.dense_order()), [&](const Tensor& place) {
    use(place, read_elements(*stream, stored.type, place.sizes()).to(place.dtype()));
  });
  stream->finish();
}

uint32_t PendingLoad::rehearse(const Piecewise& entry, bool needs_checksum) const {
  // The same bytes in another order are other values.
  uint32_t checksum = checksum_of(core::text(*stored_.at(entry.key).dense_order()));
  read_pieces(entry, [&](const Tensor& /*place*/, const Tensor& values) {
    if (needs_checksum) checksum = checksum_of(RowMajorBytes(values).view(), checksum);
  });
  return checksum;
}

Tensor PendingLoad::fetch(const std::string& key) {
  const StoredTensor& stored = stored_.at(key);
  if (!stored.fault.empty()) throw Error(core::text("tensor ", quote(key), ": ", stored.fault));
  if (piecewise_keys_.contains(key)) return stored.read();
  if (fetched_.insert(key).second) state_[key] = stored.read();
  return state_[key];
}

StateDict PendingLoad::previous_state() const {
  StateDict previous = receiver_->state_view();
  if (is_large_) std::erase_if(previous, [&](const auto& entry) { return !state_.contains(entry.first); });
  for (auto& [key, value] : previous) {
    if (!piecewise_keys_.contains(key)) value = value.detach().clone();
  }
  return previous;
}

void PendingLoad::apply(std::vector<PendingLoad>& loads) {
  const NoGradGuard no_grad;
  std::vector<Restoration> restorations;
  restorations.reserve(loads.size());
  for (PendingLoad& load : loads)
    restorations.push_back({load.receiver_, &load.state_, load.previous_state()});
  // Restoring a loader ends its present pass, which putting its state back would not undo.
  std::stable_partition(restorations.begin(), restorations.end(), [](const Restoration& restoration) {
    return dynamic_cast<data::LoaderBase*>(restoration.receiver) == nullptr;
  });
  restore_all(restorations);
  restorations.clear();
  for (PendingLoad& load : loads) {
    if (load.piecewise_.empty()) continue;
    try {
      for (const Piecewise& entry : load.piecewise_)
        load.read_pieces(entry, [](const Tensor& place, const Tensor& values) { place.copy_(values); });
      load.receiver_->restore_state(load.state_);  // A module may derive something from its weights.
    } catch (const std::exception& error) {
      throw Error(core::text(error.what(), "; the file was sound a moment before, so part of it is loaded"));
    }
  }
}

}  // namespace eagre::io
