#include <limits>

#include "eagre/autograd.hpp"
#include "eagre/custom_op.hpp"
#include "eagre/distributed.hpp"
#include "toolkit/distributed/agreement.hpp"
#include "toolkit/distributed/failure.hpp"

namespace eagre::distributed {
namespace {

struct Reduction {
  std::string_view name;
  MPI_Op operation;
};

Reduction reduction_for(ReduceOp op) {
  switch (op) {
    case ReduceOp::Sum: return {"sum", MPI_SUM};
    case ReduceOp::Mean: return {"mean", MPI_SUM};
    case ReduceOp::Product: return {"product", MPI_PROD};
    case ReduceOp::Min: return {"minimum", MPI_MIN};
    case ReduceOp::Max: return {"maximum", MPI_MAX};
  }
  refuse("all_reduce", "there is no ReduceOp ", static_cast<int>(op));
}

void require_defined(std::string_view op, const Tensor& tensor) {
  if (!tensor.defined()) refuse(op, "the tensor is undefined");
}

// `results`, as computed from `source` by an op without a gradient. Backward would otherwise pass over the
// other ranks' terms without a word.
std::vector<Tensor> without_gradient(std::string_view op, const Tensor& source, TensorList results) {
  if (!is_grad_enabled() || !source.requires_grad()) return results.vec();
  const auto backward = [op](TensorList, TensorList, TensorList) -> std::vector<Tensor> {
    refuse(op, "a collective has no gradient; give it tensor.detach() to treat its result as a constant");
  };
  return autograd::custom_op(op, source, [&](TensorList) { return results.vec(); }, backward,
                             {.saves_inputs = false, .saves_outputs = false});
}

// Records that a collective has overwritten `tensor`. A leaf, such as a parameter, has only been given a
// value.
Tensor overwritten(std::string_view op, const Tensor& tensor) {
  if (is_grad_enabled() && !tensor.is_leaf())
    tensor.copy_(without_gradient(op, tensor, tensor.detach().clone())[0]);
  return tensor;
}

}  // namespace

Tensor all_reduce(const Tensor& tensor, ReduceOp op) {
  constexpr std::string_view kOp = "all_reduce";
  require_defined(kOp, tensor);
  auto [name, operation] = reduction_for(op);
  agree(kOp, text("the ", name, " of ", tensor.dtype(), tensor.sizes()));
  if (op == ReduceOp::Mean && !tensor.is_floating_point())
    refuse(kOp, "a mean needs a floating-point tensor, got ", tensor.dtype());

  const Dtype wide = promote_types(tensor.dtype(), tensor.is_floating_point() ? kFloat32 : kInt32);
  const Tensor own = tensor.detach().to(wide).contiguous();
  const Tensor result = Transfer::all_reduce(kOp, own, operation).wait();
  if (op == ReduceOp::Mean) result.div_(world_size());
  if ((op == ReduceOp::Min || op == ReduceOp::Max) && tensor.is_floating_point()) {
    // MPI keeps or drops a NaN according to the order of its operands.
    const Tensor nans = Transfer::all_reduce(kOp, own.isnan().to(kInt32).contiguous(), MPI_MAX).wait();
    result.masked_fill_(nans.to(kBool), std::numeric_limits<double>::quiet_NaN());
  }
  tensor.detach().copy_(result);
  return overwritten(kOp, tensor);
}

Tensor broadcast(const Tensor& tensor, int source) {
  constexpr std::string_view kOp = "broadcast";
  require_defined(kOp, tensor);
  agree(kOp, text(tensor.dtype(), tensor.sizes(), " from rank ", source));
  if (source < 0 || source >= world_size())
    refuse(kOp, "expected a source from 0 to ", world_size() - 1, ", got ", source);
  broadcast_together(kOp, tensor, source);
  return overwritten(kOp, tensor);
}

std::vector<Tensor> all_gather(const Tensor& tensor) {
  constexpr std::string_view kOp = "all_gather";
  require_defined(kOp, tensor);
  const bool has_rows = tensor.dim() > 0;
  const IntArrayRef row = tensor.sizes().slice(has_rows ? 1 : 0);
  agree(kOp, text(has_rows ? "rows of " : "one ", tensor.dtype(), row));

  const std::vector<int64_t> rows = gather_numbers(kOp, has_rows ? tensor.size(0) : 1);
  std::vector<int64_t> counts = rows;
  for (int64_t& count : counts) {
    for (const int64_t size : row) count *= size;
  }
  std::vector<Tensor> parts =
      Transfer::all_gather(kOp, tensor.detach().contiguous(), counts).wait().split(counts);
  std::vector<int64_t> sizes = tensor.sizes().vec();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (has_rows) sizes[0] = rows[i];
    parts[i] = parts[i].view(sizes).clone();
  }
  return without_gradient(kOp, tensor, parts);
}

void barrier() { agree("barrier"); }

}  // namespace eagre::distributed
