// ONNX's messages, whatever the version of Protobuf.
#pragma once

#include <version>

// Abseil takes `std::source_location` for granted in C++20, but clang 14 lacks it. No layout depends on it.
#if !defined(__cpp_lib_source_location) && __has_include(<absl/base/config.h>)
#include <absl/base/config.h>
#undef ABSL_HAVE_STD_SOURCE_LOCATION
#endif

#include <onnx/onnx_pb.h>
