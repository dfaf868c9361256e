// PyTorch's names for the types of elements.
#pragma once

#include <array>

#include "toolkit/io/elements.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

struct TorchType {
  /// The class of a storage of them. Newer types have none, and name their dtype beside a storage of bytes.
  std::string_view name;
  ElementType type;
  bool is_readable = true;
};

inline constexpr std::array<TorchType, 21> kTorchTypes{{
    {"torch.BoolStorage", {ElementType::Kind::Bool, 1}},
    {"torch.ByteStorage", {ElementType::Kind::Unsigned, 1}},
    {"torch.CharStorage", {ElementType::Kind::Signed, 1}},
    {"torch.ShortStorage", {ElementType::Kind::Signed, 2}},
    {"torch.IntStorage", {ElementType::Kind::Signed, 4}},
    {"torch.LongStorage", {ElementType::Kind::Signed, 8}},
    {"torch.HalfStorage", {ElementType::Kind::Float, 2}},
    {"torch.FloatStorage", {ElementType::Kind::Float, 4}},
    {"torch.DoubleStorage", {ElementType::Kind::Float, 8}},
    {"torch.BFloat16Storage", {ElementType::Kind::BrainFloat, 2}},
    {"torch.storage.UntypedStorage", {ElementType::Kind::Unsigned, 1}},
    {"torch.uint16", {ElementType::Kind::Unsigned, 2}},
    {"torch.uint32", {ElementType::Kind::Unsigned, 4}},
    {"torch.uint64", {ElementType::Kind::Unsigned, 8}},
    {"torch.ComplexFloatStorage", {ElementType::Kind::Complex, 8}},
    {"torch.ComplexDoubleStorage", {ElementType::Kind::Complex, 16}},
    {"torch.float8_e4m3fn", {ElementType::Kind::Float, 1}, false},
    {"torch.float8_e4m3fnuz", {ElementType::Kind::Float, 1}, false},
    {"torch.float8_e5m2", {ElementType::Kind::Float, 1}, false},
    {"torch.float8_e5m2fnuz", {ElementType::Kind::Float, 1}, false},
    {"torch.float8_e8m0fnu", {ElementType::Kind::Float, 1}, false},
}};

}  // namespace eagre::io
#pragma GCC visibility pop
