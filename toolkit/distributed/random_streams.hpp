// Ranks need the same random numbers to prepare their data, and then different ones for dropout, yet a
// checkpoint holds one random state for any number of them. So each rank's stream is a function of its number
// and of the stream of rank 0.
#pragma once

#include <string_view>

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

/// In the first job of the process, gives the stream of rank 0 to each rank that has set no seed.
void share_default_seed(std::string_view op);
/// Whether some rank had by then drawn from a default seed, which no other rank has.
bool drew_apart_before_job();

/// Moves every stream on to the furthest position of any, so that no rank draws the same numbers twice.
void align_random_streams(std::string_view op);
/// Derives each rank's seed from that of rank 0, which keeps its own.
void separate_random_streams(std::string_view op);

}  // namespace eagre::distributed
#pragma GCC visibility pop
