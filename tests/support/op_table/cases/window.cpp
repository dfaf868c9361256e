#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/windows.hpp"

namespace op_table {

Cases window_cases() {
  return {
      {"conv1d",
       {real({kN, kK, 9}), real({kK, kK, 3}), real({kK})},
       [](In x, In w, In b) { return conv1d(x, w, b, 2, 1, 2); },
       [](Ref x, Ref w, Ref b) {
         return plus_channel_bias(convolve(x, w, {.stride = 2, .padding = 1, .dilation = 2}), b);
       }},
      {"conv2d",
       {real({kN, kK, 4, 5}), real({kK, kK, 3, 3}), real({kK})},
       [](In x, In w, In b) { return conv2d(x, w, b, 1, "same"); },
       [](Ref x, Ref w, Ref b) { return plus_channel_bias(convolve(x, w, {.padding = 1}), b); }},
      {"conv2d of one channel",
       {real({kN, 1, 6, 7}), real({kK, 1, 3, 2})},
       [](In x, In w) { return conv2d(x, w, {}, 2); },
       [](Ref x, Ref w) { return convolve(x, w, {.stride = 2}); }},
      {"conv2d pointwise",
       {real({kN, kK, 4, 5}), real({3, kK, 1, 1})},
       [](In x, In w) { return conv2d(x, w); },
       [](Ref x, Ref w) { return convolve(x, w, {}); }},
      {"conv2d depthwise",
       {real({kN, kK, 4, 5}), real({kK, 1, 3, 3})},
       [](In x, In w) { return conv2d(x, w, {}, 1, 1, 1, x.size(1)); },
       [](Ref x, Ref w) { return convolve(x, w, {.padding = 1, .groups = x.size(1)}); }},
      {"conv2d grouped",
       {real({kN, 4, 3, 4}), real({6, 2, 2, 2})},
       [](In x, In w) { return conv2d(x, w, {}, 1, 0, 1, 2); },
       [](Ref x, Ref w) { return convolve(x, w, {.groups = 2}); }},
      {"conv3d",
       {real({kN, 2, 3, 4, 3}), real({kK, 2, 2, 3, 2})},
       [](In x, In w) { return conv3d(x, w, {}, 2, 1); },
       [](Ref x, Ref w) { return convolve(x, w, {.stride = 2, .padding = 1}); }},
      {"conv_transpose1d",
       {real({kN, 4, kK}), real({4, 3, 3})},
       [](In x, In w) { return conv_transpose1d(x, w, {}, 1, 0, 0, 2, 2); },
       [](Ref x, Ref w) { return convolve_transposed(x, w, {.dilation = 2, .groups = 2}, 0); }},
      {"conv_transpose2d",
       {real({kN, kK, 2, 3}), real({kK, 3, 3, 3}), real({3})},
       [](In x, In w, In b) { return conv_transpose2d(x, w, b, 2, 1, 1); },
       [](Ref x, Ref w, Ref b) {
         return plus_channel_bias(convolve_transposed(x, w, {.stride = 2, .padding = 1}, 1), b);
       }},
      {"conv_transpose3d",
       {real({kN, 2, 3, 4, 3}), real({2, kK, 2, 2, 2})},
       [](In x, In w) { return conv_transpose3d(x, w, {}, 1, 1); },
       [](Ref x, Ref w) { return convolve_transposed(x, w, {.padding = 1}, 0); }},
      {"max_pool1d",
       {real({kN, kK, 9})},
       [](In x) { return max_pool1d(x, 2, 1, 1, 2); },
       [](Ref x) { return pool(x, 2, {.padding = 1, .dilation = 2}, largest); }},
      {"max_pool2d",
       {real({kN, kK, 4, 5})},
       [](In x) { return max_pool2d(x, 2); },
       [](Ref x) { return pool(x, 2, {.stride = 2}, largest); }},
      {"max_pool2d overlapping",
       {real({kN, kK, 4, 5})},
       [](In x) { return max_pool2d(x, 3, 2, 1); },
       [](Ref x) { return pool(x, 3, {.stride = 2, .padding = 1}, largest); }},
      {"max_pool2d_with_indices",
       {real({kN, kK, 4, 5})},
       [](In x) {
         const Tensor indices = std::get<1>(max_pool2d_with_indices(x, 2));
         return x.flatten(2).gather(2, indices.flatten(2)).view_as(indices);
       },
       [](Ref x) { return pool(x, 2, {.stride = 2}, largest); }},
      {"max_pool3d",
       {real({kN, 2, 3, 4, 3})},
       [](In x) { return max_pool3d(x, 2, 1); },
       [](Ref x) { return pool(x, 2, {}, largest); }},
      {"avg_pool1d",
       {real({kN, kK, 9})},
       [](In x) { return avg_pool1d(x, 3, 2, 1); },
       [](Ref x) {
         return pool(x, 3, {.stride = 2, .padding = 1}, [](const Lane& lane) { return total(lane) / 3; });
       }},
      {"avg_pool2d",
       {real({kN, kK, 4, 5})},
       [](In x) { return avg_pool2d(x, 3, 2, 1, false, false); },
       [](Ref x) { return pool(x, 3, {.stride = 2, .padding = 1}, average); }},
      {"avg_pool3d",
       {real({kN, 2, 3, 4, 3})},
       [](In x) { return avg_pool3d(x, 2, 1, 0, false, true, 1); },
       [](Ref x) { return pool(x, 2, {}, total); }},
      {"adaptive_avg_pool1d",
       {real({kN, kK, 9})},
       [](In x) { return adaptive_avg_pool1d(x, 4); },
       [](Ref x) { return adaptive_pool(x, {4}, average); }},
      {"adaptive_avg_pool2d",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return adaptive_avg_pool2d(x, {3, 2});
       },
       [](Ref x) {
         return adaptive_pool(x, {3, 2}, average);
       }},
      {"adaptive_avg_pool2d global",
       {real({kN, kK, 4, 5})},
       [](In x) { return adaptive_avg_pool2d(x, 1); },
       [](Ref x) {
         return adaptive_pool(x, {1, 1}, average);
       }},
      {"adaptive_avg_pool3d",
       {real({kN, 2, 3, 4, 3})},
       [](In x) { return adaptive_avg_pool3d(x, 2); },
       [](Ref x) {
         return adaptive_pool(x, {2, 2, 2}, average);
       }},
      {"adaptive_max_pool1d",
       {real({kN, kK, 9})},
       [](In x) { return std::get<0>(adaptive_max_pool1d(x, 4)); },
       [](Ref x) { return adaptive_pool(x, {4}, largest); }},
      {"adaptive_max_pool2d",
       {real({kN, kK, 4, 5})},
       [](In x) {
         return std::get<0>(adaptive_max_pool2d(x, {3, 2}));
       },
       [](Ref x) {
         return adaptive_pool(x, {3, 2}, largest);
       }},
      {"adaptive_max_pool3d",
       {real({kN, 2, 3, 4, 3})},
       [](In x) { return std::get<0>(adaptive_max_pool3d(x, 2)); },
       [](Ref x) {
         return adaptive_pool(x, {2, 2, 2}, largest);
       }},
  };
}

}  // namespace op_table
