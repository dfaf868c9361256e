// The Fashion-MNIST data set (Xiao, Rasul and Vollgraf, 2017).
#pragma once

#include <eagre/eagre.hpp>

namespace samples {

/// The first 6,000 training and 1,000 test images, which come with the samples.
inline constexpr const char* kFashionSubset = EAGRE_SAMPLE_DATA "/fashion-mnist";

}  // namespace samples
