#include "core/shape.hpp"

#include <algorithm>

#include "core/failure.hpp"

namespace eagre::core {
namespace {

// Leaves room to multiply any count or stride by an element size without overflow.
constexpr int64_t kMaxElements = int64_t{1} << 59U;

}  // namespace

int64_t wrap_dim(std::string_view op, int64_t dim, int64_t rank) {
  const int64_t limit = std::max<int64_t>(rank, 1);
  if (dim < -limit || dim >= limit) {
    fail(op, "dimension ", dim, " is out of range: expected ", -limit, " to ", limit - 1);
  }
  return dim < 0 ? dim + limit : dim;
}

DimSet dim_set(std::string_view op, IntArrayRef dims, int64_t rank) {
  if (dims.empty()) return first_dims(rank);
  DimSet set = 0;
  for (const int64_t given : dims) {
    const int64_t dim = wrap_dim(op, given, rank);
    if (contains(set, dim)) fail(op, "dimension ", dim, " appears twice in ", dims);
    set |= dim_bit(dim);
  }
  return set & first_dims(rank);
}

int64_t checked_product(std::string_view op, IntArrayRef sizes) {
  if (sizes.size() > kMaxRank) fail(op, "a tensor has at most ", kMaxRank, " dimensions, got ", sizes.size());
  int64_t count = 1;
  bool is_empty = false;
  for (const int64_t size : sizes) {
    if (size < 0) fail(op, "sizes cannot be negative, got ", sizes);
    is_empty |= size == 0;
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > kMaxElements) {
      fail(op, "a tensor of shape ", sizes, " has too many elements to address");
    }
  }
  return is_empty ? 0 : count;
}

Shape broadcast_shapes(std::string_view op, IntArrayRef a, IntArrayRef b) {
  Shape result(a.size() >= b.size() ? a : b);
  const IntArrayRef shorter = a.size() >= b.size() ? b : a;
  int64_t* size = result.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size == 1) {
      *size = other;
    } else if (other != 1 && other != *size) {
      fail(op, "cannot broadcast ", a, " with ", b, ": the sizes of dimension ", size - result.begin(),
           " differ");
    }
    ++size;
  }
  return result;
}

bool broadcasts_to(IntArrayRef sizes, IntArrayRef target) {
  return sizes.size() <= target.size() &&
         std::equal(sizes.begin(), sizes.end(), target.end() - sizes.size(),
                    [](int64_t size, int64_t wanted) { return size == wanted || size == 1; });
}

DimSet broadcast_dims(IntArrayRef sizes, IntArrayRef target) {
  const auto added = static_cast<int64_t>(target.size() - sizes.size());
  DimSet dims = first_dims(added);
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    if (sizes[d] != target[added + d]) dims |= dim_bit(added + d);
  }
  return dims;
}

Shape contiguous_strides(IntArrayRef sizes) {
  Shape strides(sizes);
  int64_t stride = 1;
  for (size_t d = sizes.size(); d-- > 0;) stride *= std::max<int64_t>(std::exchange(strides[d], stride), 1);
  return strides;
}

Shape strides_in_order(IntArrayRef sizes, IntArrayRef order) {
  Shape strides(sizes);
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;)
    stride *= std::max<int64_t>(std::exchange(strides[order[i]], stride), 1);
  return strides;
}

Shape memory_order(IntArrayRef sizes, IntArrayRef strides) {
  const auto is_placed = [&](int64_t dim) { return sizes[dim] > 1 && strides[dim] != 0; };
  Shape order;
  for (int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    order.push_back(dim);
    if (!is_placed(dim)) continue;
    for (int64_t at = dim, before = dim - 1; before >= 0; --before) {
      if (!is_placed(order[before])) continue;
      if (strides[order[before]] >= strides[dim]) break;
      std::swap(order[before], order[std::exchange(at, before)]);
    }
  }
  return order;
}

Shape channels_last_order(int64_t rank) {
  Shape order{0};
  for (int64_t dim = 2; dim < rank; ++dim) order.push_back(dim);
  order.push_back(1);
  return order;
}

bool is_contiguous(IntArrayRef sizes, IntArrayRef strides) {
  int64_t expected = 1;
  bool in_order = true;
  for (size_t d = sizes.size(); d-- > 0;) {
    in_order &= sizes[d] == 1 || strides[d] == expected;
    expected *= sizes[d];
  }
  return in_order || expected == 0;
}

bool have_same_places(IntArrayRef sizes, IntArrayRef strides, IntArrayRef others) {
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] > 1 && strides[d] != others[d]) return false;
  }
  return true;
}

bool is_dense(IntArrayRef sizes, IntArrayRef strides) {
  const Shape order = memory_order(sizes, strides);
  int64_t expected = 1;
  for (size_t i = order.size(); i-- > 0;) {
    if (sizes[order[i]] != 1 && strides[order[i]] != expected) return product(sizes) == 0;
    expected *= sizes[order[i]];
  }
  return true;
}

int64_t span_of(IntArrayRef sizes, IntArrayRef strides) {
  int64_t span = 1;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 0) return 0;
    span += (sizes[d] - 1) * strides[d];
  }
  return span;
}

int64_t checked_span(std::string_view op, IntArrayRef sizes, IntArrayRef strides) {
  checked_product(op, sizes);
  if (sizes.size() != strides.size())
    fail(op, "shape ", sizes, " and strides ", strides, " differ in length");
  double reach = 0;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (strides[d] < 0) fail(op, "strides cannot be negative, got ", strides);
    reach += static_cast<double>(sizes[d]) * static_cast<double>(strides[d]);
  }
  if (reach > static_cast<double>(kMaxElements))
    fail(op, "shape ", sizes, " with strides ", strides, " spans too many elements to address");
  return span_of(sizes, strides);
}

}  // namespace eagre::core
