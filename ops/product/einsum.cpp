// Einstein's notation, as views and products of two tensors at a time, from left to right.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace {

// One character for each dimension: its letter or, under an ellipsis, its distance from the last of those.
using Labels = std::string;
constexpr size_t kLabelCount = 128;
constexpr std::string_view kEllipsis = "...";

bool has(std::string_view labels, char label) { return labels.find(label) != Labels::npos; }
int64_t dim_of(const Labels& labels, char label) { return static_cast<int64_t>(labels.find(label)); }
bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

Labels shared_with(Labels labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return !has(others, label); });
  return labels;
}

Labels absent_from(Labels labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return has(others, label); });
  return labels;
}

struct Term {
  core::Shape dims_of(const Labels& chosen) const {
    core::Shape dims;
    for (const char label : chosen) dims.push_back(dim_of(labels, label));
    return dims;
  }

  core::Shape sizes_of(const Labels& chosen) const {
    core::Shape sizes;
    for (const char label : chosen)
      sizes.push_back(has(labels, label) ? tensor.size(dim_of(labels, label)) : 1);
    return sizes;
  }

  Tensor in_order(const Labels& order) const {
    return order == labels ? tensor : permute(tensor, dims_of(order));
  }

  // With size 1 along the labels that it lacks.
  Tensor aligned_to(const Labels& order) const {
    const Tensor ordered = in_order(shared_with(order, labels));
    return order.size() == labels.size() ? ordered : reshape(ordered, sizes_of(order));
  }

  Tensor as_matrices(const Labels& batch, const Labels& rows, const Labels& columns) const {
    Tensor ordered = in_order(batch + rows + columns);
    if (rows.size() == 1 && columns.size() == 1) return ordered;
    core::Shape sizes = sizes_of(batch);
    sizes.append({core::product(sizes_of(rows)), core::product(sizes_of(columns))});
    return reshape(ordered, sizes);
  }

  Term summed_to(const Labels& kept, std::optional<Dtype> dtype) const {
    const Labels dropped = absent_from(labels, kept);
    return dropped.empty() ? *this
                           : Term{sum(tensor, dims_of(dropped), false, dtype), shared_with(labels, kept)};
  }

  Tensor tensor;
  Labels labels;
};

Labels ellipsis_labels(int64_t count) {
  Labels labels;
  while (count > 0) labels += static_cast<char>(--count);
  return labels;
}

// The ellipsis of `subscripts`, if there is one, stands for `ellipsis_rank` dimensions.
Labels parse_subscripts(std::string_view subscripts, int64_t ellipsis_rank) {
  Labels labels(subscripts);
  const size_t ellipsis = labels.find(kEllipsis);
  if (ellipsis != Labels::npos) labels.erase(ellipsis, kEllipsis.size());
  if (!std::ranges::all_of(labels, is_letter))
    fail("einsum", "subscripts are letters and at most one \"...\", got \"", subscripts, "\"");
  return ellipsis == Labels::npos ? labels : labels.insert(ellipsis, ellipsis_labels(ellipsis_rank));
}

std::vector<Term> parse_inputs(std::string_view inputs, TensorList tensors) {
  const int64_t count = std::ranges::count(inputs, ',') + 1;
  if (count != std::ssize(tensors))
    fail("einsum", "\"", inputs, "\" names ", count, " operands, got ", tensors.size());
  std::vector<Term> terms;
  for (const Tensor& tensor : tensors) {
    const std::string_view subscripts = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(inputs.size(), subscripts.size() + 1));
    Labels labels = parse_subscripts(subscripts, tensor.dim() - std::ranges::count_if(subscripts, is_letter));
    if (std::ssize(labels) != tensor.dim())
      fail("einsum", "subscripts \"", subscripts, "\" do not fit operand ", terms.size(), " of shape ",
           tensor.sizes());
    terms.push_back({tensor, std::move(labels)});
  }
  return terms;
}

// Without an arrow: the ellipsis, then the letters that occur once, in alphabetical order.
Labels parse_output(std::optional<std::string_view> subscripts, const Labels& inputs) {
  int64_t ellipsis_rank = 0;
  while (has(inputs, static_cast<char>(ellipsis_rank))) ++ellipsis_rank;
  if (!subscripts) {
    Labels letters = inputs;
    std::erase_if(letters,
                  [&](char label) { return !is_letter(label) || std::ranges::count(inputs, label) > 1; });
    std::ranges::sort(letters);
    return ellipsis_labels(ellipsis_rank) + letters;
  }
  Labels output = parse_subscripts(*subscripts, ellipsis_rank);
  for (const char label : output) {
    if (!has(inputs, label)) fail("einsum", "output subscript ", std::string(1, label), " is in no operand");
    if (std::ranges::count(output, label) > 1)
      fail("einsum", "output subscript ", std::string(1, label), " is repeated");
  }
  return output;
}

void take_diagonals(Term& term) {
  for (size_t first = 0; first < term.labels.size();) {
    const char label = term.labels[first];
    const size_t second = term.labels.rfind(label);
    if (second == first) {
      ++first;
      continue;
    }
    if (term.tensor.sizes()[first] != term.tensor.sizes()[second])
      fail("einsum", "subscript ", std::string(1, label), " is repeated for different sizes of ",
           term.tensor.sizes());
    term.tensor = diagonal(term.tensor, 0, static_cast<int64_t>(first), static_cast<int64_t>(second));
    term.labels.erase(second, 1).erase(first, 1).push_back(label);
  }
}

// A term does not vary along a dimension in which it is broadcast, so it can do without that label.
void drop_broadcast_dims(std::vector<Term>& terms) {
  std::array<int64_t, kLabelCount> sizes{};
  sizes.fill(1);
  const auto size_of = [&](char label) -> int64_t& { return sizes[static_cast<unsigned char>(label)]; };
  for (const Term& term : terms) {
    for (const char label : term.labels) {
      const int64_t size = term.tensor.size(dim_of(term.labels, label));
      if (size == 1) continue;
      if (size_of(label) != 1 && size_of(label) != size) {
        fail("einsum", "subscript ", is_letter(label) ? std::string(1, label) : std::string(kEllipsis),
             " has size ", size, " in the operand of shape ", term.tensor.sizes(), " but size ",
             size_of(label), " in an earlier one");
      }
      size_of(label) = size;
    }
  }
  for (Term& term : terms) {
    Labels kept = term.labels;
    std::erase_if(kept,
                  [&](char label) { return term.tensor.size(dim_of(term.labels, label)) != size_of(label); });
    if (kept != term.labels)
      term = {squeeze(term.tensor, term.dims_of(absent_from(term.labels, kept))), kept};
  }
}

// `needed` holds the labels of the output and of the terms still to come.
Term multiply(const Term& first, const Term& second, const Labels& needed) {
  const Term a = first.summed_to(second.labels + needed, first.tensor.dtype());
  const Term b = second.summed_to(first.labels + needed, second.tensor.dtype());
  const Labels common = shared_with(a.labels, b.labels);
  const Labels batch = shared_with(common, needed);
  const Labels inner = absent_from(common, needed);
  const Labels rows = absent_from(a.labels, common);
  const Labels columns = absent_from(b.labels, common);
  if (inner.empty() || (rows + columns).empty()) {
    const Labels all = a.labels + columns;
    const Tensor product = a.aligned_to(all) * b.aligned_to(all);
    return Term{product, all}.summed_to(needed, product.dtype());
  }
  const Tensor product = matmul(a.as_matrices(batch, rows, inner), b.as_matrices(batch, inner, columns));
  core::Shape sizes = a.sizes_of(batch + rows);
  sizes.append(b.sizes_of(columns));
  return {product.sizes() == sizes ? product : reshape(product, sizes), batch + rows + columns};
}

Labels labels_from(const std::vector<Term>& terms, size_t first) {
  Labels labels;
  for (size_t i = first; i < terms.size(); ++i) labels += terms[i].labels;
  return labels;
}

Tensor contract(std::vector<Term> terms, const Labels& output) {
  for (Term& term : terms) take_diagonals(term);
  drop_broadcast_dims(terms);
  Term result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i)
    result = multiply(result, terms[i], output + labels_from(terms, i + 1));
  return result.summed_to(output, std::nullopt).in_order(output);
}

Labels consecutive_labels(int64_t first, int64_t count) {
  Labels labels;
  for (int64_t i = 0; i < count; ++i) labels += static_cast<char>(first + i);
  return labels;
}

}  // namespace

Tensor einsum(std::string_view equation, TensorList tensors) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::vector<Term> terms = parse_inputs(std::string_view(text).substr(0, arrow), tensors);
  std::optional<std::string_view> subscripts;
  if (arrow != std::string::npos) subscripts = std::string_view(text).substr(arrow + 2);
  const Labels output = parse_output(subscripts, labels_from(terms, 0));
  const Tensor result = contract(std::move(terms), output);
  // Like every op, it returns a tensor of its own, even for "ij->ij".
  return result.is_same(tensors[0]) ? view(result, result.sizes()) : result;
}

Tensor tensordot(const Tensor& self, const Tensor& other, IntArrayRef dims_self, IntArrayRef dims_other) {
  if (dims_self.size() != dims_other.size())
    fail("tensordot", "cannot pair dimensions ", dims_self, " with ", dims_other, ": their counts differ");
  if (ops::lowered_dtype(self.dtype()) != ops::lowered_dtype(other.dtype()))
    fail("tensordot", "expected tensors of one dtype, got ", self.dtype(), " and ", other.dtype());
  core::dim_set("tensordot", dims_self, self.dim());
  core::dim_set("tensordot", dims_other, other.dim());
  const Labels left = consecutive_labels(0, self.dim());
  Labels right = consecutive_labels(self.dim(), other.dim());
  for (size_t i = 0; i < dims_self.size(); ++i) {
    const int64_t size = self.size(dims_self[i]);
    const int64_t other_size = other.size(dims_other[i]);
    if (size != other_size && size != 1 && other_size != 1) {
      fail("tensordot", "cannot contract dimension ", dims_self[i], " of ", self.sizes(), " with dimension ",
           dims_other[i], " of ", other.sizes());
    }
    right[core::wrap_dim("tensordot", dims_other[i], other.dim())] =
        left[core::wrap_dim("tensordot", dims_self[i], self.dim())];
  }
  return contract({{self, left}, {other, right}}, absent_from(left, right) + absent_from(right, left));
}

}  // namespace eagre
