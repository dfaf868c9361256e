// The text of a CSV file: its encoding, and the ways in which names and labels are compared.
#pragma once

#include <string>
#include <vector>

#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// The whole file without its byte-order mark. UTF-16 becomes UTF-8, and every line ends in `\n`.
std::string read_text(const InputFile& file);

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);

/// `text` in small letters. Full-width forms become plain ones.
std::string lower_case(std::string_view text);

/// The position of `name` among `names`, as `Table::find` describes. Errors begin with `context`.
size_t find_name(std::string_view context, const std::vector<std::string>& names, std::string_view name);

}  // namespace eagre::io
#pragma GCC visibility pop
