// oneDNN with nothing of Eagre's but its threads.
#pragma once

#include <initializer_list>
#include <memory>

#include "eagre/eagre.hpp"
#include "kernels/onednn/kernel.hpp"
#include "layers/layer.hpp"

namespace layers {

/// Runs the primitive that `describe()` gives on random memory in `slots`. It is made at the first run.
template <class Describe>
Run plain_onednn(std::vector<int> slots, const Describe& describe) {
  namespace onednn = eagre::kernels::onednn;
  struct Ready {
    dnnl::primitive primitive;
    dnnl::stream stream;
    std::unordered_map<int, dnnl::memory> arguments;
    std::vector<eagre::Tensor> memory;
  };
  slots.push_back(DNNL_ARG_SCRATCHPAD);
  return [slots, describe, ready = std::make_shared<Ready>()] {
    const onednn::UsingOurThreadCount threads;
    if (ready->arguments.empty()) {
      const auto description = describe();
      *ready = {dnnl::primitive(description), onednn::new_stream()};
      for (const int slot : slots) {
        const dnnl::memory::desc layout = description.query_md(dnnl::query::exec_arg_md, slot);
        ready->memory.push_back(eagre::randn(static_cast<int64_t>(layout.get_size() / sizeof(float) + 1)));
        ready->arguments[slot] = dnnl::memory(layout, onednn::engine(), ready->memory.back().data_ptr());
      }
    }
    ready->primitive.execute(ready->stream, ready->arguments);
    ready->stream.wait();
  };
}

}  // namespace layers
