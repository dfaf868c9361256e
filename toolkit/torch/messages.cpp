// Errors, warnings and the names that they use.
#include <cxxabi.h>

#include <cstdlib>
#include <iostream>
#include <memory>

#include "eagre_torch/script.hpp"
#include "toolkit/torch/type_name.hpp"

namespace torch {

std::string detail::name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : type.name();
}

void detail::fail_check(const char* condition, const std::string& message) {
  throw Error(message.empty() ? str("Expected ", condition, " to be true, but got false") : message);
}

void detail::warn(const std::string& message) { std::cerr << "Warning: " << message << '\n'; }

void set_default_dtype(Dtype type) {
  if (type != kFloat32)
    detail::fail("set_default_dtype", "Eagre's default is always float32; give factories the dtype ", type,
                 ", and convert modules by to()");
}

void jit::refuse_script() {
  detail::fail("torch::jit",
               "Eagre cannot run TorchScript. Write the model as a module; torch::load reads the weights of "
               "a script's file into it");
}

}  // namespace torch
