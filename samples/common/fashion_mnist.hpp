// The Fashion-MNIST data set (Xiao, Rasul and Vollgraf, 2017).
#pragma once

#include <eagre/eagre.hpp>
#include <string>

namespace samples {

/// The first 6,000 training and 1,000 test images, which come with the samples.
inline constexpr const char* kFashionSubset = EAGRE_SAMPLE_DATA "/fashion-mnist";

/// Images of shape [count, 1, 28, 28] with values from 0 to 1, and their classes from 0 to 9.
struct LabelledImages {
  eagre::Tensor images, labels;
};

/// Reads the part "train" or "t10k" from a folder that has the published IDX files, plain or gzipped.
LabelledImages read_fashion_mnist(const std::string& folder, const std::string& part);

}  // namespace samples
