// A text file as a list of character codes.
#pragma once

#include <algorithm>
#include <eagre/eagre.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

struct Text {
  explicit Text(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path)) throw eagre::Error(path + ": cannot open it as a file");
    const std::string bytes(std::istreambuf_iterator<char>(file), {});

    std::map<std::string, int64_t> known;
    std::vector<int64_t> all;
    for (auto first = bytes.begin(); first != bytes.end();) {
      // A character of UTF-8 stays whole, so that what the model writes is valid too.
      const auto last = std::find_if(first + 1, bytes.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
      const auto [entry, is_new] = known.try_emplace(std::string(first, last), characters.size());
      if (is_new) characters.push_back(entry->first);
      all.push_back(entry->second);
      first = last;
    }
    codes = eagre::tensor(all);
  }

  std::vector<std::string> characters;  ///< By code.
  eagre::Tensor codes;
};
