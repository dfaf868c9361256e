#include "ops/domain.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/traced.hpp"

namespace eagre::ops {
namespace {

struct Domain {
  void check(const Tensor& values, const Tensor& holds) const {
    if (all(holds).item<bool>()) return;
    const Tensor offenders = masked_select(values.detach(), logical_not(holds));
    fail(op, "expected ", expectation, ", got ", offenders[0].item());
  }

  bool operator==(const Domain&) const = default;

  std::string_view op, expectation;
};

// Numbers the domains, so that a check is an attribute by which `jit` knows its trace again.
class Catalogue {
 public:
  int64_t number_of(const Domain& domain) {
    const std::scoped_lock lock(mutex_);
    const int64_t number = std::ranges::find(domains_, domain) - domains_.begin();
    if (number == std::ssize(domains_)) domains_.push_back(domain);
    return number;
  }
  Domain at(int64_t number) {
    const std::scoped_lock lock(mutex_);
    return domains_[number];
  }

 private:
  std::mutex mutex_;
  std::vector<Domain> domains_;
};

Catalogue& catalogue() {
  static Catalogue instance;
  return instance;
}

// Attributes: the number of a domain. Inputs: the values, and where they lie in it. The result is true.
struct CheckDomain final : Primitive {
  constexpr CheckDomain() : Primitive("check_domain", {.rule = Rule::None}) {}

  void infer(const Call& /*call*/, Outputs outputs) const override {
    outputs[0] = core::placeholder({}, kBool);
  }
  void compute(const Call& call, Outputs outputs) const override {
    catalogue().at(call.attributes[0]).check(call.inputs[0], call.inputs[1]);
    core::adopt_memory(outputs[0], core::constant(true, kBool));
  }
  bool batch(Batching& batching) const override {
    const int64_t rank = batching.call.inputs[1].dim();
    return batching.finish(batching.repeated(
        apply(*this, batching.call.attributes, batching.aligned(0, rank), batching.aligned(1, rank))));
  }
};

}  // namespace

Tensor within_domain(std::string_view op, std::string_view expectation, const Tensor& values,
                     const Tensor& holds) {
  const Domain domain{op, expectation};
  if (is_traced(holds))
    return where(apply<CheckDomain>(catalogue().number_of(domain), values, holds), values, false);
  domain.check(values, holds);
  return values;
}

int64_t bound_of(const Tensor& counts, int64_t most) {
  if (is_traced(counts)) return most;
  return counts.numel() == 0 ? 0 : max(counts).item<int64_t>();
}

}  // namespace eagre::ops
