#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace eagre {
enum class Dtype : uint8_t;
}

namespace eagre::ir {
class Interpreter;
}

namespace eagre::ops {
class Watcher;
}

namespace eagre::core {

struct Scope;
class RandomTape;

/// The modes of one thread. It is plain data, so it needs no initialisation and outlives every destructor.
struct ThreadState {
  bool grad_enabled = true;
  bool inference = false;                  ///< Keeps `grad_enabled` off whatever guards are nested inside.
  bool detect_anomaly = false;             ///< Backward stops at the first NaN.
  bool sizes_hidden = false;               ///< A gradient rule is being traced for all sizes at once.
  bool in_parallel = false;                ///< Inside the body of a parallel loop.
  Dtype autocast{};                        ///< What products lower their operands to, if it is a half.
  Scope* scope = nullptr;                  ///< The innermost running cell.
  ir::Interpreter* interpreter = nullptr;  ///< Receives ops in place of the kernels.
  ir::Interpreter* trace = nullptr;        ///< The one that makes a graph, perhaps outside `interpreter`.
  ops::Watcher* watcher = nullptr;         ///< The innermost of those that are told what ops read and write.
  RandomTape* random_tape = nullptr;
};

// The initial-exec model makes each access one load instead of a call into the dynamic loader.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState this_thread_state;

inline ThreadState& thread_state() { return this_thread_state; }

/// Gives a variable a value until the end of the enclosing block.
template <class T>
class [[nodiscard]] Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), previous_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = previous_; }

 private:
  T& variable_;
  T previous_;
};

}  // namespace eagre::core
