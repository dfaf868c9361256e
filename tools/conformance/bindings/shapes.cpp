#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

using eagre::TensorOptions;

Tensor squeeze_all(In self, Null /*dim*/) { return self.squeeze(); }
Tensor put_number(In self, Subscripts indices, Scalar value, bool accumulate) {
  if (accumulate) throw BadCase("a number cannot be accumulated");
  return self.index_put(indices, value);
}

void bind_factories(OpTable& table) {
  table.bind<eagre::zeros>("zeros", "size dtype");
  table.bind<eagre::ones>("ones", "size dtype");
  table.bind<eagre::full>("full", "size fill_value dtype");
  table.bind<eagre::zeros_like>("zeros_like", "self dtype");
  table.bind<eagre::ones_like>("ones_like", "self dtype");
  table.bind<eagre::to>("to", "self dtype");
  table.bind<eagre::full_like>("full_like", "self fill_value dtype");
  table.bind<Tensor(Scalar, Scalar, Scalar, TensorOptions), eagre::arange>("arange", "start end step dtype");
  table.bind<eagre::linspace>("linspace", "start end steps dtype");
  table.bind<Tensor(int64_t, int64_t, TensorOptions), eagre::eye>("eye", "n m dtype");
  table.bind<eagre::clone>("clone", "self");
  table.bind<eagre::contiguous>("contiguous", "self");
}

void bind_views(OpTable& table) {
  table.bind<eagre::view>("view", "self size");
  table.bind<eagre::expand>("expand", "self size");
  table.bind<eagre::reshape>("reshape", "self shape");
  table.bind<eagre::flatten>("flatten", "self start_dim end_dim");
  table.bind<eagre::unflatten>("unflatten", "self dim sizes");
  table.bind<squeeze_all>("squeeze", "self dim");
  table.bind<Tensor(In, IntArrayRef), eagre::squeeze>("squeeze", "self dim");
  table.bind<eagre::unsqueeze>("unsqueeze", "self dim");
  table.bind<eagre::unbind>("unbind", "self dim");
  table.bind<eagre::t>("t", "self");
  table.bind<eagre::transpose>("transpose", "self dim0 dim1");
  table.bind<eagre::permute>("permute", "self dims");
  table.bind<eagre::movedim>("movedim", "self source destination");
  table.bind<eagre::slice>("slice", "self dim start end step");
  table.bind<eagre::narrow>("narrow", "self dim start length");
  table.bind<eagre::select>("select", "self dim index");
  table.bind<Results(In, int64_t, int64_t), eagre::split>("split", "self split_size dim");
  table.bind<eagre::split_with_sizes>("split_with_sizes", "self split_sizes dim");
  table.bind<eagre::chunk>("chunk", "self chunks dim");
  table.bind<eagre::diagonal>("diagonal", "self offset dim1 dim2");
  table.bind<eagre::unfold>("unfold", "self dimension size step");
  table.bind<eagre::meshgrid>("meshgrid", "tensors indexing");
}

void bind_joins(OpTable& table) {
  table.bind<eagre::cat>("cat", "tensors dim");
  table.bind<eagre::stack>("stack", "tensors dim");
  table.bind<eagre::repeat>("repeat", "self repeats");
  table.bind<eagre::tile>("tile", "self dims");
  table.bind<eagre::flip>("flip", "self dims");
  table.bind<eagre::roll>("roll", "self shifts dims");
  table.bind<eagre::rot90>("rot90", "self k dims");
  table.bind<eagre::tril_indices>("tril_indices", "row col offset dtype");
  table.bind<eagre::triu_indices>("triu_indices", "row col offset dtype");
  table.bind<Results(In, int64_t, int64_t), eagre::tensor_split>("tensor_split", "self sections dim");
  table.bind<Results(In, IntArrayRef, int64_t), eagre::tensor_split>("tensor_split", "self indices dim");
  table.bind<Results(In, In, int64_t), eagre::tensor_split>("tensor_split",
                                                            "self tensor_indices_or_sections dim");
  table.bind<Tensor(In, In, std::optional<int64_t>), eagre::repeat_interleave>("repeat_interleave",
                                                                               "self repeats dim");
  table.bind<Tensor(In, int64_t, std::optional<int64_t>), eagre::repeat_interleave>("repeat_interleave",
                                                                                    "self repeats dim");
  table.bind<eagre::diag>("diag", "self diagonal");
  table.bind<eagre::tril>("tril", "self diagonal");
  table.bind<eagre::triu>("triu", "self diagonal");
  table.bind<eagre::diag_embed>("diag_embed", "self offset dim1 dim2");
}

void bind_indexing(OpTable& table) {
  table.bind<eagre::index>("index", "self indices");
  table.bind<Tensor(In, Subscripts, In, bool), eagre::index_put>("index_put",
                                                                 "self indices values accumulate");
  table.bind<put_number>("index_put", "self indices values accumulate");
  table.bind<eagre::gather>("gather", "self dim index");
  table.bind<eagre::index_select>("index_select", "self dim index");
  table.bind<eagre::index_add>("index_add", "self dim index source alpha");
  table.bind<eagre::index_copy>("index_copy", "self dim index source");
  table.bind<Tensor(In, int64_t, In, In), eagre::index_fill>("index_fill", "self dim index value");
  table.bind<Tensor(In, int64_t, In, Scalar), eagre::index_fill>("index_fill", "self dim index value");
  table.bind<Tensor(In, int64_t, In, In), eagre::scatter>("scatter", "self dim index src");
  table.bind<Tensor(In, int64_t, In, Scalar), eagre::scatter>("scatter", "self dim index src");
  table.bind<eagre::scatter_add>("scatter_add", "self dim index src");
  table.bind<eagre::scatter_reduce>("scatter_reduce", "self dim index src reduce include_self");
  table.bind<eagre::take>("take", "self index");
  table.bind<eagre::take_along_dim>("take_along_dim", "self indices dim");
  table.bind<eagre::masked_select>("masked_select", "self mask");
  table.bind<eagre::masked_scatter>("masked_scatter", "self mask source");
  table.bind<eagre::nonzero>("nonzero", "self");
  table.bind<eagre::one_hot>("one_hot", "self num_classes");
}

}  // namespace

void bind_shapes(OpTable& table) {
  bind_factories(table);
  bind_views(table);
  bind_joins(table);
  bind_indexing(table);
}

}  // namespace conformance
