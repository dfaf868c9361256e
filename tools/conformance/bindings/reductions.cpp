#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

using OptionalDtype = std::optional<eagre::Dtype>;

Tensor keep_dims(In result, In self, bool keepdim) {
  return keepdim ? result.view(std::vector<int64_t>(self.dim(), 1)) : result;
}

Tensor all_of_all(In self, Null /*dim*/, bool keepdim) { return keep_dims(self.all(), self, keepdim); }
Tensor any_of_all(In self, Null /*dim*/, bool keepdim) { return keep_dims(self.any(), self, keepdim); }
Tensor product_of_all(In self, Null /*dim*/, bool keepdim, OptionalDtype dtype) {
  return keep_dims(self.prod(dtype), self, keepdim);
}

Pair sort(In self, int64_t dim, bool descending, bool stable) { return self.sort(stable, dim, descending); }
Tensor argsort(In self, int64_t dim, bool descending, bool stable) {
  return self.argsort(stable, dim, descending);
}

void bind_totals(OpTable& table) {
  table.bind<Tensor(In, IntArrayRef, bool, OptionalDtype), eagre::sum>("sum", "self dim keepdim dtype");
  table.bind<Tensor(In, IntArrayRef, bool, OptionalDtype), eagre::mean>("mean", "self dim keepdim dtype");
  table.bind<eagre::nansum>("nansum", "self dim keepdim dtype");
  table.bind<product_of_all>("prod", "self dim keepdim dtype");
  table.bind<Tensor(In, int64_t, bool, OptionalDtype), eagre::prod>("prod", "self dim keepdim dtype");
  table.bind<all_of_all>("all", "self dim keepdim");
  table.bind<any_of_all>("any", "self dim keepdim");
  table.bind<Tensor(In, IntArrayRef, bool), eagre::all>("all", "self dim keepdim");
  table.bind<Tensor(In, IntArrayRef, bool), eagre::any>("any", "self dim keepdim");
  table.bind<eagre::count_nonzero>("count_nonzero", "self dim");
  table.bind<eagre::logsumexp>("logsumexp", "self dim keepdim");
  table.bind<Tensor(In, IntArrayRef, Scalar, bool), eagre::var>("var", "self dim correction keepdim");
  table.bind<Tensor(In, IntArrayRef, Scalar, bool), eagre::std>("std", "self dim correction keepdim");
  table.bind<Pair(In, IntArrayRef, Scalar, bool), eagre::var_mean>("var_mean", "self dim correction keepdim");
}

void bind_order(OpTable& table) {
  table.bind<Tensor(In), eagre::max>("max", "self");
  table.bind<Tensor(In), eagre::min>("min", "self");
  table.bind<Pair(In, int64_t, bool), eagre::max>("max_dim", "self dim keepdim");
  table.bind<Pair(In, int64_t, bool), eagre::min>("min_dim", "self dim keepdim");
  table.bind<Pair(In, int64_t, bool), eagre::median>("median_dim", "self dim keepdim");
  table.bind<eagre::amax>("amax", "self dim keepdim");
  table.bind<eagre::amin>("amin", "self dim keepdim");
  table.bind<eagre::argmax>("argmax", "self dim keepdim");
  table.bind<eagre::argmin>("argmin", "self dim keepdim");
  table.bind<eagre::kthvalue>("kthvalue", "self k dim keepdim");
  table.bind<sort>("sort", "self dim descending stable");
  table.bind<argsort>("argsort", "self dim descending stable");
  table.bind<eagre::topk>("topk", "self k dim largest sorted");
  table.bind<eagre::searchsorted>("searchsorted", "sorted_sequence self out_int32 right");
  table.bind<eagre::bincount>("bincount", "self weights minlength");
  table.bind<eagre::mode>("mode", "self dim keepdim");
  table.bind<eagre::bucketize>("bucketize", "self boundaries out_int32 right");
  table.bind<Tensor(In, In, bool, bool), eagre::isin>("isin", "elements test_elements assume_unique invert");
  table.bind<eagre::unique_dim>("unique_dim", "self dim sorted return_inverse return_counts");
  table.bind<eagre::unique_consecutive>("unique_consecutive", "self return_inverse return_counts dim");
}

void bind_scans(OpTable& table) {
  table.bind<eagre::cumsum>("cumsum", "self dim dtype");
  table.bind<eagre::cumprod>("cumprod", "self dim dtype");
  table.bind<eagre::cummax>("cummax", "self dim");
  table.bind<eagre::cummin>("cummin", "self dim");
  table.bind<eagre::logcumsumexp>("logcumsumexp", "self dim");
  table.bind<eagre::diff>("diff", "self n dim");
}

}  // namespace

void bind_reductions(OpTable& table) {
  bind_totals(table);
  bind_order(table);
  bind_scans(table);
}

}  // namespace conformance
