// What the text of one cell stands for.
#pragma once

#include <optional>
#include <string>

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);
/// `text` with each accent joined to its letter: Unicode's form NFC.
std::string composed(const std::string& text);
/// `text` in small letters and plain forms, for comparing.
std::string folded(const std::string& text);

/// The other of '.' and ',', or a space, may group thousands. True and false count as 1 and 0.
std::optional<double> parse_number(std::string_view cell, char decimal);
/// Whether the cell is a number with either decimal mark.
bool is_number(std::string_view cell);
/// Whether the cell is empty, or says so as statistics programs and spreadsheets do.
bool is_missing(std::string_view cell);
/// Whether the cell spells out an integer to its last digit, and `stored` is another.
bool is_rounded_integer(std::string_view cell, double stored);
/// For text such as "$12" or "3 kg", what stands around the digits.
std::optional<std::string> unit_around_number(std::string_view cell);

}  // namespace eagre::io
#pragma GCC visibility pop
