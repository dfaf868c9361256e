#include "ops/resample/grid.hpp"

#include "core/tensor_impl.hpp"
#include "eagre/ops/creation.hpp"
#include "ops/indexing/read.hpp"

namespace eagre::ops {

Tensor read_grid(const Tensor& x, TensorList sources) {
  if (sources.empty()) return clone(x);
  core::SmallVector<Tensor, 3> indices;
  for (size_t i = 0; i < sources.size(); ++i) {
    core::Shape sizes(sources.size() - i, 1);
    sizes[0] = sources[i].numel();
    indices.push_back(core::alias(sources[i], sizes, core::contiguous_strides(sizes)));
  }
  const core::DimSet dims = core::first_dims(x.dim()) & ~core::first_dims(x.dim() - std::ssize(sources));
  return read({Indexer::Index, dims}, x, indices);
}

}  // namespace eagre::ops
