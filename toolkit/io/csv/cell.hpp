// What the text of one cell stands for.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A finite number whose decimal mark is `decimal`. The other of '.' and ',', or a space, may group
/// thousands. True and false count as 1 and 0.
std::optional<double> parse_number(std::string_view cell, char decimal);

/// Whether the cell is a number with either decimal mark.
bool is_number(std::string_view cell);

/// Whether the cell is empty, or says so as statistics programs and spreadsheets do.
bool is_missing(std::string_view cell);

/// For text such as "$12" or "3 kg", what stands around the digits.
std::optional<std::string> unit_around_number(std::string_view cell);

}  // namespace eagre::io
#pragma GCC visibility pop
