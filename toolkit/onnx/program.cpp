// C++ code reads a size as a plain number, so no one trace shows what follows from the batch. Two traces give
// a guess: each number that differs between them is taken to grow evenly. The guess need not be careful,
// since it then has to predict the trace at many other sizes, exactly.
#include "toolkit/onnx/program.hpp"

#include <algorithm>
#include <set>

#include "eagre/ops/creation.hpp"
#include "eagre/ops/operators.hpp"
#include "toolkit/onnx/equivalence.hpp"
#include "toolkit/onnx/failure.hpp"

namespace eagre::onnx {
namespace {

using Kind = Listing::Value::Kind;

// Every size up to this is tried, which finds what depends on a remainder or on a small number.
constexpr int64_t kLargestSmallBatch = 64;
// A threshold below this is found. Tracing allocates nothing, but a range as long as the batch is made.
constexpr int64_t kLargestBatch = 1 << 16;

// Two sizes at which the batch is unlikely to be taken for something else: primes that divide no size.
std::pair<int64_t, int64_t> plain_batches(const Listing& example) {
  std::vector<int64_t> primes{37, 41, 43, 47, 53, 59, 61, 67, 71, 73};
  std::stable_partition(primes.begin(), primes.end(), [&](int64_t prime) {
    return std::ranges::none_of(example.values, [&](const Listing::Value& value) {
      return std::ranges::any_of(value.sizes, [&](int64_t size) { return size > 0 && size % prime == 0; });
    });
  });
  return {primes[0], primes[1]};
}

// In rising order, so that a model that loops over its samples is refused before the batch is large.
std::set<int64_t> batches_to_try(const Program& program, std::set<int64_t> batches) {
  for (int64_t batch = 1; batch <= kLargestSmallBatch; ++batch) batches.insert(batch);
  for (int64_t batch = kLargestSmallBatch; batch <= kLargestBatch; batch *= 2) batches.insert(batch);
  for (int64_t batch = 100; batch <= kLargestBatch; batch *= 10) batches.insert({batch, batch + 1});
  // Code may compare the batch with another size.
  for (size_t i = 0; i < program.sizes.size(); ++i) {
    if (program.listing.values[i].kind == Kind::Integers) continue;
    for (const Size size : program.sizes[i]) {
      if (size.is_fixed() && size.offset > 0 && size.offset <= kLargestBatch) batches.insert(size.offset);
    }
  }
  return batches;
}

// The first element, and the step to the second.
std::pair<double, double> start_of(const Tensor& constant) {
  const std::vector<double> start = constant.flatten().slice(0, 0, 2).to_vector<double>();
  return {start[0], start.back() == start[0] ? 0 : start.back() - start[0]};
}

void guess(Program& program, int64_t batch, const Listing& other, int64_t other_batch) {
  const auto through = [&](double a, double b) {
    return a == b ? Affine<double>(a) : Affine<double>::through(batch, a, other_batch, b);
  };
  for (size_t i = 0; i < std::min(program.sizes.size(), other.values.size()); ++i) {
    const Listing::Value &a = program.listing.values[i], &b = other.values[i];
    if (a.kind != b.kind || a.dtype != b.dtype || a.sizes.size() != b.sizes.size() ||
        a.kind == Kind::Captured)
      continue;
    for (size_t dim = 0; dim < a.sizes.size(); ++dim)
      program.sizes[i][dim] = Size::through(batch, a.sizes[dim], other_batch, b.sizes[dim]);
    if (a.kind != Kind::Constant || is_complex(a.dtype) || a.contents.numel() == 0 ||
        b.contents.numel() == 0 || key_of(a.contents) == key_of(b.contents))
      continue;
    const auto [first_a, step_a] = start_of(a.contents);
    const auto [first_b, step_b] = start_of(b.contents);
    program.ramps[i] = {through(first_a, first_b), through(step_a, step_b)};
  }
}

Listing predict(const Program& program, int64_t batch) {
  Listing listing = program.listing;
  for (size_t i = 0; i < listing.values.size(); ++i) {
    for (size_t dim = 0; dim < program.sizes[i].size(); ++dim)
      listing.values[i].sizes[dim] = program.sizes[i][dim].at(batch);
  }
  for (const auto& [i, ramp] : program.ramps) {
    Listing::Value& value = listing.values[i];
    int64_t count = 1;
    for (const int64_t size : value.sizes) count *= std::max<int64_t>(size, 0);
    if (!value.is_used) continue;
    const Tensor elements = arange(count, kFloat64) * ramp.step.at(batch) + ramp.first.at(batch);
    value.contents = elements.to(value.dtype);
    if (std::ranges::all_of(value.sizes, [](int64_t size) { return size >= 0; }))
      value.contents = value.contents.view(value.sizes);
  }
  return listing;
}

[[noreturn]] void refuse_batch(int64_t batch, const std::string& finding) {
  refuse("the batch cannot stay free, since the model depends on its size: with a batch of ", batch, ", ",
         finding, ". Change that, or leave out batch_dims to export one size");
}

}  // namespace

Program::Program(Listing ops) : listing(std::move(ops)) {
  for (const Listing::Value& value : listing.values)
    sizes.emplace_back(value.sizes.begin(), value.sizes.end());
}

Program::Program(const Listing& example, int64_t example_batch,
                 const std::function<Listing(int64_t)>& list_at) {
  const auto traced = [&](int64_t batch) {
    try {
      return list_at(batch);
    } catch (const std::exception& error) {
      refuse_batch(batch, text("it fails with \"", error.what(), "\""));
    }
  };
  const auto [first, second] = plain_batches(example);
  *this = Program(traced(first));
  guess(*this, first, traced(second), second);
  for (const int64_t batch : batches_to_try(*this, {first, second, example_batch})) {
    if (const auto finding = difference(predict(*this, batch), traced(batch))) refuse_batch(batch, *finding);
  }
}

}  // namespace eagre::onnx
