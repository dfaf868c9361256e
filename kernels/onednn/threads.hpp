// oneDNN on Eagre's threads or, where it was built for OpenMP, on as many of its own.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

namespace eagre::kernels::onednn {

/// Nothing runs, and oneDNN is not initialised, until this is asked for.
const dnnl::engine& engine();

/// A stream whose workers have the floating-point settings that the caller has now.
dnnl::stream new_stream();

/// Makes the calling thread's primitives divide their work for Eagre's thread count. The setting belongs to
/// the host program too, so it is put back.
class UsingOurThreadCount {
 public:
  UsingOurThreadCount();
  UsingOurThreadCount(const UsingOurThreadCount&) = delete;
  UsingOurThreadCount& operator=(const UsingOurThreadCount&) = delete;
  ~UsingOurThreadCount();

 private:
  int previous_;
};

}  // namespace eagre::kernels::onednn
