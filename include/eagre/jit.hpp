// Graph mode: a function is traced into a graph, which is optimised as a whole, forward and backward.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "eagre/structure.hpp"

namespace eagre {

/// Whether this thread's ops are being traced, by `jit` or by a transform, rather than run.
bool is_tracing();

namespace detail {

/// The traces of one function, by signature.
class JitCache {
 public:
  JitCache();
  JitCache(const JitCache&) = delete;
  JitCache& operator=(const JitCache&) = delete;
  ~JitCache();

  struct Results {
    std::shared_ptr<const Packed> structure;
    std::vector<Tensor> tensors;
  };

  /// Runs the trace for `arguments`. If there is none, `body` is first called on placeholders for them.
  Results call(Leaves& arguments, const std::function<Packed(TensorList)>& body);
  int64_t traces() const;

 private:
  class Entries;
  std::unique_ptr<Entries> entries_;
};

/// Tells every jitted function that a switch which its C++ code may have read, such as a module's training
/// mode, has been flipped. Traces are kept apart by the set of switches that have been flipped an odd number
/// of times.
void note_flipped(const void* identity);

/// Whether this thread is tracing C++ code that will not run again when the graph does.
bool is_making_graph();

/// A word that is equal only for the same tensor.
uint64_t identity_of(const Tensor& tensor);

/// Lists which tensors a module holds, so that a call notices when one has been replaced.
template <class Module>
void add_members(Module& module, Leaves& leaves) {
  for (const auto& member : module.members()) {
    if (member.module != nullptr) add_members(*member.module, leaves);
    if (member.tensor != nullptr) leaves.words.push_back(identity_of(*member.tensor));
  }
}

template <class T>
concept HasMembers = requires(T& module) {
  module.members();
  module.is_training();
};

/// The parameters of a function, a lambda or a module's `forward`, if it has one list of them.
template <class Result, class... Parameters>
std::tuple<Parameters...>* parameters_of(const std::function<Result(Parameters...)>&);
template <class Result, class Module, class... Parameters>
std::tuple<Parameters...>* parameters_of(Result (Module::*)(Parameters...));
template <class Result, class Module, class... Parameters>
std::tuple<Parameters...>* parameters_of(Result (Module::*)(Parameters...) const);

template <class Callable>
auto declared_parameters() {
  if constexpr (requires { parameters_of(&Callable::forward); }) {
    return decltype(parameters_of(&Callable::forward))();
  } else if constexpr (requires(Callable callable) { std::function(callable); }) {
    return decltype(parameters_of(std::function(std::declval<Callable>())))();
  } else {
    return static_cast<std::tuple<>*>(nullptr);
  }
}

/// Its address tells lists of types apart.
template <class... Types>
inline char type_tag = 0;

}  // namespace detail

/// What `jit` returns. Copies share their traces, and several threads may call one at once.
template <class Callable, class Parameters = decltype(detail::declared_parameters<Callable>())>
class Jitted;

template <class Callable, class... Parameters>
class Jitted<Callable, std::tuple<Parameters...>*> {
 public:
  explicit Jitted(std::shared_ptr<Callable> callable) : callable_(std::move(callable)) {}

  /// Calls with any arguments that the callable takes, leaving out those that have defaults.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    return call<std::decay_t<const Arguments>...>(arguments...);
  }
  /// Calls with the declared types, so that an argument may be written in braces: `f(x, {.scale = 2})`.
  template <class = void>
  requires(sizeof...(Parameters) > 0) auto operator()(const std::decay_t<Parameters>&... arguments) const {
    return call<std::decay_t<Parameters>...>(arguments...);
  }

  /// How many times the callable has been traced.
  int64_t traces() const { return cache_->traces(); }

 private:
  template <class... Arguments>
  auto call(const Arguments&... arguments) const {
    using Result = std::decay_t<std::invoke_result_t<Callable&, const Arguments&...>>;
    if (is_tracing()) return static_cast<Result>((*callable_)(arguments...));

    detail::Leaves leaves;
    leaves.words.reserve(kUsualWords);
    leaves.words.push_back(reinterpret_cast<uintptr_t>(&detail::type_tag<Arguments...>));
    (detail::add_leaves(arguments, leaves), ...);
    if constexpr (detail::HasMembers<Callable>) detail::add_members(*callable_, leaves);
    const auto trace = [&](TensorList placeholders) {
      using Held = std::tuple<Arguments...>;
      const Held traced = detail::unpack<Held>(detail::pack(Held(arguments...)), placeholders);
      return detail::pack_result<Result>([&] { return std::apply(*callable_, traced); });
    };
    [[maybe_unused]] const detail::JitCache::Results results = cache_->call(leaves, std::cref(trace));
    if constexpr (!std::is_void_v<Result>) return detail::unpack<Result>(*results.structure, results.tensors);
  }

  static constexpr size_t kUsualWords = 32;

  std::shared_ptr<Callable> callable_;
  std::shared_ptr<detail::JitCache> cache_ = std::make_shared<detail::JitCache>();
};

/// Returns a function that computes what `callable` does, from a graph that is traced once for each
/// signature: the shapes and dtypes of the tensors among the arguments, which of them require gradients, the
/// values of all other arguments, the gradient mode, and the training modes of modules.
///
/// Tensors that `callable` captures are read afresh at each call, and get their gradients. Its C++ code runs
/// only while it is traced, so it cannot read the value of a tensor: see `cond` and `while_loop`.
///
/// A module that is passed by name is not copied, and must outlive the result. Any other callable is.
template <class Callable>
auto jit(Callable&& callable) {
  using Held = std::decay_t<Callable>;
  if constexpr (std::is_lvalue_reference_v<Callable> && detail::HasMembers<Held>) {
    return Jitted<Held>(std::shared_ptr<Held>(std::shared_ptr<Held>(), const_cast<Held*>(&callable)));
  } else {
    return Jitted<Held>(std::make_shared<Held>(std::forward<Callable>(callable)));
  }
}

}  // namespace eagre
