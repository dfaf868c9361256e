#include "conformance/bindings/bindings.hpp"

namespace conformance {

void bind_signals(OpTable& table) {
  using eagre::TensorOptions;
  using Count = std::optional<int64_t>;
  using Flag = std::optional<bool>;
  table.bind<Tensor(In, int64_t, Count, Count, In, bool, std::string_view, bool, Flag, Flag), eagre::stft>(
      "stft", "input n_fft hop_length win_length window center pad_mode normalized onesided return_complex");
  table.bind<eagre::istft>(
      "istft", "self n_fft hop_length win_length window center normalized onesided length return_complex");
  table.bind<Tensor(int64_t, bool, TensorOptions), eagre::hann_window>("hann_window",
                                                                       "window_length periodic dtype");
  table.bind<Tensor(int64_t, bool, TensorOptions), eagre::hamming_window>("hamming_window",
                                                                          "window_length periodic dtype");
  table.bind<Tensor(int64_t, bool, TensorOptions), eagre::blackman_window>("blackman_window",
                                                                           "window_length periodic dtype");
  table.bind<Tensor(int64_t, bool, TensorOptions), eagre::bartlett_window>("bartlett_window",
                                                                           "window_length periodic dtype");
  table.bind<Tensor(int64_t, bool, TensorOptions), eagre::kaiser_window>("kaiser_window",
                                                                         "window_length periodic dtype");
}

}  // namespace conformance
