// Files of text.
#pragma once

#include <string>

namespace eagre::io {

/// The options of `read_text`.
struct TextOptions {
  std::string encoding = "UTF-8";  ///< Any that iconv knows, such as "UTF-16" or "CP1252".
};

/// Reads a plain or gzipped file as UTF-8 without a byte-order mark, in which every line ends with "\n".
/// Bytes that are not text in the encoding are an error that names their line.
std::string read_text(const std::string& path, const TextOptions& options = {});

}  // namespace eagre::io
