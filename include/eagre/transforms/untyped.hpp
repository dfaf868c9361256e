// The options of the transforms, and the compiled functions that their templates hand lists of tensors to.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre {

/// What a random op inside `vmap` gives.
enum class Randomness : uint8_t {
  Different,  ///< Each sample has numbers of its own, as in a loop.
  Same,       ///< All samples have the same numbers.
};

struct VmapOptions {
  /// Empty for dimension 0 throughout, or one entry for all, or one for each.
  using Dims = std::vector<std::optional<int64_t>>;

  /// The dimension that holds the samples in each argument. All samples share an argument with
  /// `std::nullopt`.
  Dims in_dims{};
  /// Where the samples go in each tensor of the result. `std::nullopt` is for one that they all share.
  Dims out_dims{};
  Randomness randomness = Randomness::Different;
};

namespace detail {

/// The tensors within some arguments or a result. A transform reads them and assigns to them.
using Slots = std::vector<Tensor*>;
/// Calls the user's function on the arguments as they now are, and gives the slots of its result.
using SlotFunction = std::function<Slots()>;

void run_mapped(const std::vector<Slots>& arguments, const SlotFunction& body, const VmapOptions& options);

/// One recorded run of a function, whose derivatives can then be taken.
class Linearization {
 public:
  /// With respect to the tensors in `inputs`, or to leaves that the function reads by itself.
  Linearization(std::string_view op, const Slots& inputs, const SlotFunction& body);
  Linearization(std::string_view op, TensorList parameters, const SlotFunction& body);

  /// Of the first result, with a tensor for each input. It uses the records up.
  std::vector<Tensor> gradient() &&;
  std::vector<Tensor> pull_back(TensorList cotangents) const;
  std::vector<Tensor> push_forward(TensorList tangents) const;
  std::vector<Tensor> jacobian() const;

 private:
  class Recording;
  std::shared_ptr<Recording> recording_;
};

}  // namespace detail
}  // namespace eagre
