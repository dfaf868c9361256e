// Random arithmetic on digits, such as max(3, diff(9, 2)).
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

struct Expression {
  static constexpr int kDigits = 10;
  /// `sum` keeps the last digit, and `diff` is the distance between two digits.
  static constexpr std::array kOperators = {"max", "min", "sum", "diff"};

  /// A tree with this many operators, of any shape.
  static Expression random(int operators, std::mt19937_64& generator) {
    const auto below = [&](size_t bound) { return static_cast<int>(generator() % bound); };
    if (operators == 0) return {below(kDigits)};
    const int on_the_left = below(operators);
    return {kDigits + below(kOperators.size()),
            {random(on_the_left, generator), random(operators - 1 - on_the_left, generator)}};
  }

  int value() const {
    if (operands.empty()) return symbol;
    const int a = operands[0].value(), b = operands[1].value();
    return std::array{std::max(a, b), std::min(a, b), (a + b) % kDigits, std::abs(a - b)}[symbol - kDigits];
  }

  std::string text() const {
    if (operands.empty()) return std::to_string(symbol);
    return kOperators[symbol - kDigits] + ("(" + operands[0].text()) + ", " + operands[1].text() + ")";
  }

  int symbol;  ///< A digit, or `kDigits` plus the index of an operator.
  std::vector<Expression> operands;
};
