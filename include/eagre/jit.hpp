// Graph mode: a function is traced into a graph, which is optimised as a whole, forward and backward.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "eagre/structure.hpp"

namespace eagre {

/// Whether this thread's ops are being traced, by `jit` or by a transform, rather than run.
bool is_tracing();

/// The options of `jit`.
struct JitOptions {
  /// Promises that the ops of the function follow from its arguments alone: it reads no number, flag or mode
  /// that changes, and no captured variable is assigned another tensor. Its C++ code then runs only once for
  /// each signature, which saves the time of that code at every other call.
  bool pure = false;
};

namespace detail {

/// The programs of one function.
class JitCache {
 public:
  explicit JitCache(JitOptions options);
  JitCache(const JitCache&) = delete;
  JitCache& operator=(const JitCache&) = delete;
  ~JitCache();

  struct Results {
    std::shared_ptr<const Packed> structure;
    std::vector<Tensor> tensors;
  };

  /// Runs the program that `body` makes of placeholders for `arguments`.
  Results call(Leaves& arguments, const std::function<Packed(TensorList)>& body);
  int64_t traces() const;
  bool is_pure() const { return options_.pure; }

 private:
  struct Entries;
  JitOptions options_;
  std::unique_ptr<Entries> entries_;
};

/// Whether this thread is tracing C++ code whose ops will run only afterwards, as a graph.
bool is_making_graph();

/// A word that is equal only for the same tensor.
uint64_t identity_of(const Tensor& tensor);

/// Lists the modes and the tensors of a module, so that even a pure call notices a change.
template <class Module>
void add_members(Module& module, Leaves& leaves) {
  leaves.words.push_back(uint64_t{module.is_training()});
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

/// What `jit` returns. Copies share their graphs, and several threads may call one at once.
template <class Callable, class Parameters = decltype(detail::declared_parameters<Callable>())>
class Jitted;

template <class Callable, class... Parameters>
class Jitted<Callable, std::tuple<Parameters...>*> {
 public:
  Jitted(std::shared_ptr<Callable> callable, JitOptions options)
      : callable_(std::move(callable)), cache_(std::make_shared<detail::JitCache>(options)) {}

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

  /// How many graphs have been made of the callable.
  int64_t traces() const { return cache_->traces(); }

 private:
  template <class... Arguments>
  auto call(const Arguments&... arguments) const {
    using Result = std::decay_t<std::invoke_result_t<Callable&, const Arguments&...>>;
    if (is_tracing()) return static_cast<Result>((*callable_)(arguments...));

    detail::Leaves leaves;
    leaves.tensors.reserve(sizeof...(Arguments));
    leaves.words.reserve(kUsualWords);
    leaves.words.push_back(reinterpret_cast<uintptr_t>(&detail::type_tag<Arguments...>));
    (detail::add_leaves(arguments, leaves), ...);
    if constexpr (detail::HasMembers<Callable>) {
      if (cache_->is_pure()) detail::add_members(*callable_, leaves);
    }
    const auto trace = [&](TensorList placeholders) {
      std::tuple<Arguments...> traced(arguments...);
      const Tensor* next = placeholders.data();
      const auto replace = [&](Tensor& tensor) {
        if (tensor.defined()) tensor = *next++;
      };
      detail::walk(traced, replace, [](uint64_t /*word*/) {});
      return detail::pack_result<Result>([&] { return std::apply(*callable_, std::as_const(traced)); });
    };
    [[maybe_unused]] const detail::JitCache::Results results = cache_->call(leaves, std::cref(trace));
    if constexpr (!std::is_void_v<Result>) return detail::unpack<Result>(*results.structure, results.tensors);
  }

  static constexpr size_t kUsualWords = 32;

  std::shared_ptr<Callable> callable_;
  std::shared_ptr<detail::JitCache> cache_;
};

/// Returns a function that computes what `callable` does, from a compiled graph.
///
/// Each call runs `callable` on placeholders, which computes nothing, and so sees the present numbers, modes
/// and captured tensors. A graph is compiled only when the ops or the shapes are new. The C++ code cannot
/// read the value of a tensor: see `cond` and `while_loop`.
///
/// A module that is passed by name is not copied, and must outlive the result. Any other callable is.
template <class Callable>
auto jit(Callable&& callable, JitOptions options = {}) {
  using Held = std::decay_t<Callable>;
  if constexpr (std::is_lvalue_reference_v<Callable> && detail::HasMembers<Held>) {
    return Jitted<Held>(std::shared_ptr<Held>(std::shared_ptr<Held>(), const_cast<Held*>(&callable)),
                        options);
  } else {
    return Jitted<Held>(std::make_shared<Held>(std::forward<Callable>(callable)), options);
  }
}

}  // namespace eagre
