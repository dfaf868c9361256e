// The parts of a module, as its `members()` lists them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::nn {

class ModuleBase;

/// A tensor that its module trains. Assigning one parameter to another ties them.
class Parameter : public Tensor {
 public:
  /// An absent parameter, such as a bias that is turned off.
  Parameter() noexcept;
  /// A new leaf over the memory of `value`.
  explicit Parameter(const Tensor& value, bool trainable = true);
  Parameter(const Parameter& other) noexcept;
  Parameter(Parameter&& other) noexcept;
  Parameter& operator=(const Parameter&) = default;
  Parameter& operator=(Parameter&&) = default;
  ~Parameter();

  /// Gives this parameter a copy of `value`. It stays the same tensor, so ties and optimisers stay valid.
  /// If `value` is itself a leaf that requires a gradient, or is undefined, the parameter becomes `value`.
  template <std::same_as<Tensor> Value>  // A template, so that `= {}` is not ambiguous.
  Parameter& operator=(const Value& value) {
    assign(value);
    return *this;
  }

 private:
  void assign(const Tensor& value);
};

/// Marks a buffer that `state_dict()` leaves out.
inline constexpr struct NotSaved {
} kNotSaved;

/// Marks a part that its owner neither trains, saves, converts, clones nor switches by `eval()`.
inline constexpr struct LeftOut {
} kLeftOut;

namespace detail {

template <class T>
inline constexpr bool kIsListable = std::is_convertible_v<T&, ModuleBase&> || std::is_base_of_v<Tensor, T>;
template <class T>
inline constexpr bool kIsListable<std::optional<T>> = std::is_base_of_v<ModuleBase, T>;

}  // namespace detail

/// One named part of a module: a child module, a `Parameter`, or a plain tensor, which is a buffer.
/// Undefined tensors and empty optionals count as absent.
struct Member {
  enum class Kind : uint8_t { Module, Parameter, Buffer, UnsavedBuffer, LeftOut };

  Member(std::string key, ModuleBase& child) : name(std::move(key)), module(&child) {}
  template <std::derived_from<ModuleBase> Child>
  Member(std::string key, std::optional<Child>& child)
      : name(std::move(key)), module(child ? &*child : nullptr) {}
  Member(std::string key, Parameter& parameter)
      : name(std::move(key)), kind(Kind::Parameter), tensor(&parameter) {}
  Member(std::string key, Tensor& buffer) : name(std::move(key)), kind(Kind::Buffer), tensor(&buffer) {}
  Member(std::string key, Tensor& buffer, NotSaved /*tag*/)
      : name(std::move(key)), kind(Kind::UnsavedBuffer), tensor(&buffer) {}

  /// Nothing is ever written to a part that is left out, so it may be const.
  template <class Part>
  Member(std::string key, Part& part, LeftOut /*tag*/)
      : Member(std::move(key), const_cast<std::remove_const_t<Part>&>(part)) {
    kind = Kind::LeftOut;
  }

  /// Says at compile time what to write in place of a part that cannot be listed.
  template <class Part>
  requires(!detail::kIsListable<Part> || (std::is_const_v<Part> && std::is_base_of_v<Tensor, Part>))
      Member(const std::string& /*key*/, Part& /*part*/) {
    constexpr bool kIsPointer = std::is_pointer_v<Part> || requires { typename Part::element_type; };
    static_assert(!kIsPointer, "members() lists no pointers: hold the part by value, or list *pointer");
    static_assert(kIsPointer || !std::is_const_v<Part>, "members() lists no const parts: remove the const");
    static_assert(kIsPointer || std::is_const_v<Part>,
                  "members() lists modules, parameters and tensors: replace a std::vector of modules by "
                  "nn::ModuleList, or list the items of a container one by one");
  }

  std::string name;
  Kind kind = Kind::Module;
  ModuleBase* module = nullptr;
  Tensor* tensor = nullptr;
};
using Members = std::vector<Member>;

}  // namespace eagre::nn
