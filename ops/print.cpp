// Tensors as text, laid out by the rules of PyTorch's printer.
#include "eagre/print.hpp"
#include "kernels/loop/hidden_order.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <ostream>
#include <vector>

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"

namespace eagre {
namespace {

// PyTorch's default print options.
constexpr int kPrecision = 4;
constexpr int64_t kMostElements = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 80;

constexpr std::string_view kOpening = "tensor(";
constexpr int64_t kGap = -1;

// The notation and the width that all the numbers of one tensor share.
class NumberFormat {
 public:
  explicit NumberFormat(std::vector<Scalar> numbers) {
    std::erase_if(numbers, [](Scalar number) {
      return number.is_floating_point() && (number.to<double>() == 0 || !std::isfinite(number.to<double>()));
    });
    choose_notation(numbers);
    for (const Scalar number : numbers) width_ = std::max(width_, spell(number).size());
  }

  size_t width() const { return width_; }

  std::string operator()(Scalar number) const {
    const std::string text = spell(number);
    return std::string(width_ - std::min(width_, text.size()), ' ') + text;
  }

 private:
  void choose_notation(const std::vector<Scalar>& numbers) {
    double smallest = std::numeric_limits<double>::infinity();
    double largest = 0;
    for (const Scalar number : numbers) {
      const double magnitude = std::abs(number.to<double>());
      smallest = std::min(smallest, magnitude);
      largest = std::max(largest, magnitude);
      whole_ = whole_ && magnitude == std::ceil(magnitude);
    }
    scientific_ = largest > 1e3 * smallest || largest > 1e8 || smallest < 1e-4;
  }

  std::string spell(Scalar number) const {
    if (number.dtype() == kBool) return number.to<bool>() ? "True" : "False";
    if (number.dtype() == kInt64) return std::to_string(number.to<int64_t>());

    const auto value = number.to<double>();
    if (std::isnan(value)) return "nan";
    const bool bare_point = whole_ && !scientific_;
    std::array<char, 32> digits{};
    const auto notation = scientific_ ? std::chars_format::scientific : std::chars_format::fixed;
    char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value, notation,
                                    bare_point ? 0 : kPrecision)
                          .ptr;
    return std::string(digits.data(), end) + (bare_point && std::isfinite(value) ? "." : "");
  }

  bool whole_ = true;
  bool scientific_ = false;
  size_t width_ = 1;
};

class Printer {
 public:
  explicit Printer(const core::TensorImpl& tensor)
      : tensor_(tensor), format_(shown_numbers(false)), imaginary_format_(shown_numbers(true)) {}

  std::string text() const { return block(0, tensor_.data_as<std::byte>()); }

 private:
  // The indices of `dim` that are printed, with `kGap` for those left out.
  std::vector<int64_t> shown(int64_t dim) const {
    const int64_t size = tensor_.sizes[dim];
    const bool abbreviated = tensor_.numel > kMostElements && size > 2 * kEdgeItems;
    std::vector<int64_t> indices;
    for (int64_t index = 0; index < size; ++index) {
      if (abbreviated && index == kEdgeItems) {
        indices.push_back(kGap);
        index = size - kEdgeItems;
      }
      indices.push_back(index);
    }
    return indices;
  }

  const std::byte* advance(const std::byte* first, int64_t dim, int64_t index) const {
    return first + index * tensor_.strides[dim] * static_cast<int64_t>(element_size(tensor_.dtype));
  }

  void collect(int64_t dim, const std::byte* first, std::vector<Scalar>& numbers) const {
    if (dim == tensor_.rank()) {
      numbers.push_back(core::read_element(first, tensor_.dtype));
      return;
    }
    for (const int64_t index : shown(dim)) {
      if (index != kGap) collect(dim + 1, advance(first, dim, index), numbers);
    }
  }

  // Each part of complex numbers has a format of its own.
  std::vector<Scalar> shown_numbers(bool imaginary) const {
    std::vector<Scalar> numbers;
    collect(0, tensor_.data_as<std::byte>(), numbers);
    for (Scalar& number : numbers) {
      if (number.is_complex()) number = imaginary ? number.imag() : number.real();
    }
    return numbers;
  }

  size_t width() const {
    return format_.width() + (is_complex(tensor_.dtype) ? imaginary_format_.width() + 1 : 0);
  }

  std::string element(Scalar number) const {
    if (!number.is_complex()) return format_(number);
    std::string imaginary = imaginary_format_(number.imag());
    imaginary.erase(0, imaginary.find_first_not_of(' '));
    return format_(number.real()) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
  }

  // What precedes the item at `position` of a list along `dim`.
  std::string separator(int64_t dim, size_t position) const {
    if (position == 0) return "[";
    const size_t indent = kOpening.size() + static_cast<size_t>(dim);
    const auto inner_dims = static_cast<size_t>(tensor_.rank() - 1 - dim);
    const size_t per_line = std::max<size_t>(1, (kLineWidth - indent) / (width() + 2));
    if (inner_dims == 0 && position % per_line != 0) return ", ";
    return "," + std::string(std::max<size_t>(inner_dims, 1), '\n') + std::string(indent + 1, ' ');
  }

  std::string block(int64_t dim, const std::byte* first) const {
    if (dim == tensor_.rank()) return element(core::read_element(first, tensor_.dtype));
    const std::string gap = dim + 1 == tensor_.rank() ? " ..." : "...";
    std::string text;
    size_t position = 0;
    for (const int64_t index : shown(dim)) {
      text += separator(dim, position++);
      text += index == kGap ? gap : block(dim + 1, advance(first, dim, index));
    }
    return text + "]";
  }

  const core::TensorImpl& tensor_;
  NumberFormat format_, imaginary_format_;
};

// What the printed elements do not reveal.
std::vector<std::string> notes(const Tensor& tensor) {
  std::vector<std::string> all;
  const bool is_empty = tensor.numel() == 0;
  if (is_empty && tensor.dim() != 1) {
    const std::string sizes = core::text(tensor.sizes());
    all.push_back("size=(" + sizes.substr(1, sizes.size() - 2) + ")");
  }
  const Dtype dtype = tensor.dtype();
  const bool is_implied =
      dtype == kFloat32 || (!is_empty && (dtype == kInt64 || dtype == kBool || dtype == kComplex64));
  if (!is_implied) all.push_back(core::text("dtype=", dtype));
  if (tensor.requires_grad()) all.emplace_back("requires_grad=True");
  return all;
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "None";
  if (!core::has_data(tensor))
    return core::text(kOpening, "<traced>, dim=", tensor.dim(), ", dtype=", tensor.dtype(), ")");

  const Tensor* printed = &tensor;
  std::string text =
      std::string(kOpening) +
      (tensor.numel() == 0 ? "[]" : Printer(core::impl(kernels::Loan({&printed, 1})[0])).text());
  size_t column = text.size() - text.rfind('\n') + 1;
  for (const std::string& note : notes(tensor)) {
    const bool wraps = column + note.size() + 2 > kLineWidth;
    text += wraps ? ",\n" + std::string(kOpening.size(), ' ') : ", ";
    text += note;
    column = note.size() + (wraps ? kOpening.size() : column + 2);
  }
  return text + ")";
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) { return stream << to_string(tensor); }

}  // namespace eagre
