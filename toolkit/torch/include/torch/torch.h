// libtorch's C++ interface, computed by Eagre. See docs/porting.md.
#pragma once

#include "eagre_torch/everything.hpp"
