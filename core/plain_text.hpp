// Names and figures as people, terminals and Graphviz read them. A name may hold any bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace eagre::core {

/// One line of valid UTF-8: the bytes of control characters and of invalid sequences are spelled `\x1b`.
std::string printable(std::string_view name);

/// A quoted label that Graphviz shows as these lines, each made printable, and shortened if very long.
std::string dot_string(const std::vector<std::string>& lines);

/// With so many digits after the point.
std::string fixed_text(double number, int decimals);
/// Such as "512 B" or "1.5 MiB".
std::string bytes_text(int64_t bytes);
/// Such as "1 op" or "3 ops".
std::string counted(int64_t count, std::string_view noun);

/// Lines in which every column but the last is aligned to the right.
std::string table_text(const std::vector<std::vector<std::string>>& rows);

}  // namespace eagre::core
