// From a CSV file to features and targets that a network can learn from.
#pragma once

#include <eagre/tensor.hpp>
#include <string>

namespace tabular {

/// Where the table is and how to read it, as the command line gives it.
struct Source {
  std::string path, target;
  std::string ignored_columns, text_columns;
  std::string separator, decimal, header;
  std::string encoding = "UTF-8";
  int64_t skip_lines = 0;
  bool skips_incomplete = false, has_plain_quotes = false;
};

struct Rows {
  eagre::Tensor features, targets;
};

/// Numbers are standardised by the training rows, and labels are one-hot.
struct Problem {
  Rows train, test;
  int64_t classes = 0;      ///< 0 if the target is a quantity.
  double target_scale = 1;  ///< What a standardised quantity was divided by.
};

Problem load_problem(const Source& source);

}  // namespace tabular
