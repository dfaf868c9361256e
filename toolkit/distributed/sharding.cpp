#include <algorithm>

#include "eagre/distributed.hpp"
#include "eagre/ops/random.hpp"
#include "toolkit/distributed/agreement.hpp"
#include "toolkit/distributed/failure.hpp"
#include "toolkit/distributed/random_streams.hpp"

namespace eagre::distributed {

data::LoaderOptions sharded(data::LoaderOptions options) {
  constexpr std::string_view kOp = "sharded";
  agree(kOp, text("batch_size ", options.batch_size, "\nshuffle ", options.shuffle, "\ndrop_last ",
                  options.drop_last, options.sampler ? "\na sampler" : "\nno sampler"));
  if (options.shard) refuse(kOp, "these options already have a shard");
  if (drew_apart_before_job()) {
    refuse(kOp,
           "the ranks drew unseeded random numbers before distributed::run, so their data or its split may ",
           "differ; move those draws into run, or call manual_seed before them");
  }

  const int64_t seed =
      options.seed ? static_cast<int64_t>(*options.seed) : randint(INT64_MAX, {}).item<int64_t>();
  options.seed = static_cast<uint64_t>(gather_numbers(kOp, seed)[0]);
  // The first ranks take the remainder, so rank 0, whose batch statistics count, always has examples.
  options.shard = [own = static_cast<size_t>(rank()),
                   ranks = static_cast<size_t>(world_size())](IntArrayRef batch) {
    const size_t each = batch.size() / ranks, remainder = batch.size() % ranks;
    return batch.slice(own * each + std::min(own, remainder), each + (own < remainder ? 1 : 0)).vec();
  };
  return options;
}

}  // namespace eagre::distributed
