// The whole of Eagre, except for what needs another library: `eagre/distributed.hpp`, `eagre/onnx.hpp` and
// `eagre/eigen.hpp`.
#pragma once

#include "eagre/accessor.hpp"
#include "eagre/autocast.hpp"
#include "eagre/autograd.hpp"
#include "eagre/cell.hpp"
#include "eagre/control_flow.hpp"
#include "eagre/custom_op.hpp"
#include "eagre/data.hpp"
#include "eagre/distributions.hpp"
#include "eagre/inspect.hpp"
#include "eagre/io.hpp"
#include "eagre/jit.hpp"
#include "eagre/nn.hpp"
#include "eagre/ops.hpp"
#include "eagre/optim.hpp"
#include "eagre/print.hpp"
#include "eagre/profiler.hpp"
#include "eagre/random_stream.hpp"
#include "eagre/runtime.hpp"
#include "eagre/tensor.hpp"
#include "eagre/transforms.hpp"
