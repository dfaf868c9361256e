#include "toolkit/distributed/transfer.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstring>

#include "eagre/ops/creation.hpp"
#include "toolkit/distributed/failure.hpp"

namespace eagre::distributed {
namespace {

// MPI counts elements in an `int`, so a longer tensor goes in pieces.
constexpr int64_t kLongestPiece = int64_t{1} << 27U;
// A wait that outlasts this is for a rank that has other work, which may need this core.
constexpr std::chrono::milliseconds kEagerWait{20};
constexpr std::chrono::microseconds kNap{100};

MPI_Datatype arithmetic_type(Dtype dtype) {
  switch (dtype) {
    case kFloat32: return MPI_FLOAT;
    case kFloat64: return MPI_DOUBLE;
    case kInt32: return MPI_INT32_T;
    case kInt64: return MPI_INT64_T;
    default: refuse("all_reduce", "MPI does not compute with ", dtype);
  }
}

MPI_Datatype type_of_width(size_t bytes) {
  switch (bytes) {
    case 1: return MPI_UINT8_T;
    case 2: return MPI_UINT16_T;
    case 4: return MPI_UINT32_T;
    case 8: return MPI_UINT64_T;
    default: return MPI_C_DOUBLE_COMPLEX;
  }
}

void* address_of(const Tensor& tensor, int64_t element) {
  return static_cast<char*>(tensor.transient_data()) + element * tensor.element_size();
}

int piece_length(const Tensor& tensor, int64_t first) {
  return static_cast<int>(std::min(kLongestPiece, tensor.numel() - first));
}

// In words, so that every tensor in a message is aligned.
int64_t words_for(const Tensor& tensor) {
  return static_cast<int64_t>((tensor.nbytes() + sizeof(int64_t) - 1) / sizeof(int64_t));
}

}  // namespace

Transfer::Transfer(std::string_view op, Tensor source, Tensor result)
    : op_(op), job_(&job(op)), memory_{std::move(source), std::move(result)} {}

// Not in place, for which Open MPI has only a tree, whose root moves the data once for each level.
Transfer Transfer::all_reduce(std::string_view op, const Tensor& source, MPI_Op reduction,
                              MPI_Comm Job::*channel) {
  Transfer transfer(op, source, empty(source.sizes(), source.dtype()));
  for (int64_t first = 0; first < source.numel(); first += kLongestPiece) {
    check_mpi(op, MPI_Iallreduce(address_of(source, first), address_of(transfer.memory_.result, first),
                                 piece_length(source, first), arithmetic_type(source.dtype()), reduction,
                                 transfer.job_->*channel, transfer.new_request()));
  }
  return transfer;
}

Transfer Transfer::broadcast(std::string_view op, const Tensor& tensor, int root) {
  Transfer transfer(op, {}, tensor);
  for (int64_t first = 0; first < tensor.numel(); first += kLongestPiece) {
    check_mpi(op, MPI_Ibcast(address_of(tensor, first), piece_length(tensor, first),
                             type_of_width(tensor.element_size()), root, transfer.job_->calls,
                             transfer.new_request()));
  }
  return transfer;
}

Transfer Transfer::all_gather(std::string_view op, const Tensor& source, IntArrayRef counts) {
  Transfer transfer(op, source, {});
  Memory& memory = transfer.memory_;
  int64_t total = 0;
  for (const int64_t count : counts) {
    memory.offsets.push_back(static_cast<int>(total));
    memory.counts.push_back(static_cast<int>(count));
    total += count;
  }
  if (total > INT_MAX) refuse(op, "MPI gathers at most ", INT_MAX, " elements at once, got ", total);
  memory.result = empty({total}, source.dtype());
  if (total == 0) return transfer;
  MPI_Datatype type = type_of_width(source.element_size());
  check_mpi(op, MPI_Iallgatherv(source.transient_data(), static_cast<int>(source.numel()), type,
                                memory.result.transient_data(), memory.counts.data(), memory.offsets.data(),
                                type, transfer.job_->calls, transfer.new_request()));
  return transfer;
}

Transfer::~Transfer() {
  if (requests_.empty()) return;
  job_->is_broken = true;
  // A collective cannot be cancelled, and MPI may yet write to its memory.
  static auto* const abandoned = new (std::nothrow) std::vector<Memory>;
  if (abandoned != nullptr) abandoned->push_back(std::move(memory_));
}

bool Transfer::poll() {
  if (requests_.empty()) return true;
  int is_done = 0;
  check_mpi(op_,
            MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &is_done, MPI_STATUSES_IGNORE));
  if (is_done) requests_.clear();
  return is_done;
}

Tensor Transfer::wait() {
  const auto start = std::chrono::steady_clock::now();
  while (!poll()) {
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (waited.count() > job_->timeout_seconds) {
      refuse(op_, "waited ", job_->timeout_seconds,
             " s for the other ranks; one has stopped, or the job needs ", "a longer timeout_seconds");
    }
    if (waited < kEagerWait) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
  }
  return memory_.result;
}

std::vector<int64_t> gather_numbers(std::string_view op, int64_t value) {
  const std::vector<int64_t> one_each(job(op).size, 1);
  return Transfer::all_gather(op, scalar_tensor(value, kInt64), one_each).wait().to_vector<int64_t>();
}

int64_t broadcast_together(std::string_view op, TensorList tensors, int root) {
  int64_t words = 0;
  for (const Tensor& tensor : tensors) words += words_for(tensor);
  const Tensor message = zeros({words}, kInt64);
  const auto for_each_part = [&](const auto& visit) {
    int64_t first = 0;
    for (const Tensor& tensor : tensors) {
      if (tensor.numel() > 0)
        visit(tensor.detach(), from_blob(address_of(message, first), tensor.sizes(), tensor.dtype()));
      first += words_for(tensor);
    }
  };

  const bool is_root = job(op).rank == root;
  if (is_root) for_each_part([](const Tensor& tensor, const Tensor& part) { part.copy_(tensor); });
  Transfer::broadcast(op, message, root).wait();
  if (!is_root) {
    // A constant is not written to, because a graph may have saved it, or it may be an expanded view.
    for_each_part([](const Tensor& tensor, const Tensor& part) {
      if (std::memcmp(tensor.contiguous().transient_data(), part.transient_data(), part.nbytes()) != 0)
        tensor.copy_(part);
    });
  }
  return static_cast<int64_t>(message.nbytes());
}

}  // namespace eagre::distributed
