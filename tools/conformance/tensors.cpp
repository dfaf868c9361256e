#include "conformance/tensors.hpp"

#include <cmath>
#include <limits>
#include <sstream>
#include <vector>

#include "eagre/ops/complex.hpp"
#include "eagre/ops/creation.hpp"
#include "eagre/ops/view.hpp"

namespace conformance {
namespace {

using eagre::Tensor;

constexpr double kRealPoison = std::numeric_limits<double>::quiet_NaN();
// Fits every integer dtype, and is out of range for most indices.
constexpr int64_t kIntegerPoison = 211;

template <class T>
T number(const Value& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value.real();
  } else {
    return value.integer();
  }
}

struct Layout {
  explicit Layout(const Value& description) : shape(description["shape"].integers()), strides(shape.size()) {
    for (size_t dim = shape.size(); dim-- > 0;) {
      strides[dim] = count;
      count *= shape[dim];
    }
    if (description.has("layout")) {
      strides = description["layout"]["strides"].integers();
      offset = description["layout"]["offset"].integer();
    }
    if (strides.size() != shape.size() || count != std::ssize(description["data"].items())) {
      throw BadCase("an input's data or strides do not fit its shape");
    }
  }

  /// Where the element with this row-major number is stored.
  int64_t position(int64_t element) const {
    int64_t place = offset;
    for (size_t dim = shape.size(); dim-- > 0;) {
      place += element % shape[dim] * strides[dim];
      element /= shape[dim];
    }
    return place;
  }

  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t offset = 0;
  int64_t count = 1;
};

template <class T>
Tensor build(const Value& description, eagre::Dtype dtype, T poison) {
  const Layout layout(description);
  std::vector<T> storage(layout.count == 0 ? layout.offset : layout.position(layout.count - 1) + 1, poison);
  int64_t element = 0;
  for (const Value& value : description["data"].items())
    storage.at(layout.position(element++)) = number<T>(value);
  const Tensor memory = eagre::tensor(storage, dtype);
  if (!description.has("layout")) return memory.view(layout.shape);
  return memory.as_strided(layout.shape, layout.strides, layout.offset);
}

// The data alternate between real and imaginary parts.
Tensor build_complex(const Value& description, eagre::Dtype dtype) {
  if (description.has("layout")) throw BadCase("a complex input cannot have a layout");
  std::vector<double> parts;
  for (const Value& value : description["data"].items()) parts.push_back(value.real());
  const Tensor pairs = eagre::tensor(parts, real_type_of(dtype)).view({std::ssize(parts) / 2, 2});
  return view_as_complex(pairs).view(description["shape"].integers());
}

template <class T>
std::string difference(const std::string& what, const T& actual, const T& expected) {
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::digits10);
  text << std::boolalpha << what << " is " << actual << ", expected " << expected;
  return text.str();
}

template <class T, class Matches>
std::optional<std::string> first_wrong_element(const Tensor& actual, const Value& data, Matches matches) {
  const std::vector<T> values = actual.to_vector<T>();
  if (values.size() != data.items().size()) throw BadCase("the expected data do not fit their shape");
  for (size_t i = 0; i < values.size(); ++i) {
    const T expected = number<T>(data.items()[i]);
    if (!matches(values[i], expected)) return difference("element " + std::to_string(i), values[i], expected);
  }
  return std::nullopt;
}

std::optional<std::string> first_wrong_value(const Tensor& actual, const Value& data,
                                             const Value& tolerance) {
  if (!actual.is_floating_point()) return first_wrong_element<int64_t>(actual, data, std::equal_to<>());
  const double relative = tolerance["rtol"].real();
  const double absolute = tolerance["atol"].real();
  return first_wrong_element<double>(actual, data, [=](double value, double expected) {
    if (std::isnan(expected)) return std::isnan(value);
    if (std::isinf(expected)) return value == expected;
    return std::abs(value - expected) <= absolute + relative * std::abs(expected);
  });
}

}  // namespace

eagre::Dtype parse_dtype(const Value& name) {
  for (const eagre::Dtype dtype :
       {eagre::kBool, eagre::kUInt8, eagre::kInt32, eagre::kInt64, eagre::kFloat16, eagre::kBFloat16,
        eagre::kFloat32, eagre::kFloat64, eagre::kComplex64, eagre::kComplex128}) {
    if (name_of(dtype) == name.text()) return dtype;
  }
  throw BadCase("unknown dtype " + name.text());
}

Tensor build_input(const Value& description) {
  const eagre::Dtype dtype = parse_dtype(description["dtype"]);
  const Tensor values = is_complex(dtype)          ? build_complex(description, dtype)
                        : is_floating_point(dtype) ? build(description, dtype, kRealPoison)
                                                   : build(description, dtype, kIntegerPoison);
  return values.detach().requires_grad_(description["requires_grad"].flag());
}

std::optional<std::string> first_mismatch(const Tensor& actual, const Value& expected,
                                          const Value& tolerance) {
  if (expected.is(Value::Kind::Null)) {
    if (actual.defined()) return "is a tensor, expected it to be absent";
    return std::nullopt;
  }
  if (!actual.defined()) return "is absent, expected a tensor";

  const eagre::Dtype dtype = parse_dtype(expected["dtype"]);
  if (actual.dtype() != dtype) return difference("dtype", actual.dtype(), dtype);
  const std::vector<int64_t> shape = expected["shape"].integers();
  if (actual.sizes() != shape) return difference<eagre::IntArrayRef>("shape", actual.sizes(), shape);
  if (expected.has("requires_grad") && actual.requires_grad() != expected["requires_grad"].flag()) {
    return difference("requires_grad", actual.requires_grad(), !actual.requires_grad());
  }
  return first_wrong_value(actual.is_complex() ? view_as_real(actual) : actual, expected["data"], tolerance);
}

}  // namespace conformance
