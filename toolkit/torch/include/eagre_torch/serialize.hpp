// Saving and loading. What is written is a safetensors file, with PyTorch's keys. What is read may also be an
// archive of libtorch's, or any other file that `eagre::io::read_weights` takes.
#pragma once

#include <map>
#include <memory>

#include "eagre_torch/value.hpp"

namespace torch {
namespace serialize {

/// Named values on their way to a file.
class OutputArchive {
 public:
  void write(const std::string& key, const Tensor& tensor, bool is_buffer = false);
  /// A number, a string or a tensor.
  void write(const std::string& key, const IValue& value);
  void write(const std::string& key, const OutputArchive& nested);

  void save_to(const std::string& path) const;
  void save_to(std::ostream& stream) const;

 private:
  std::map<std::string, Tensor> tensors_;
  std::map<std::string, std::string> notes_;
};

/// The named values of a file, or those below one key.
class InputArchive {
 public:
  InputArchive();

  void load_from(const std::string& path, optional<Device> device = {});
  void load_from(std::istream& stream, optional<Device> device = {});
  void load_from(const char* bytes, size_t count, optional<Device> device = {});

  /// A defined tensor stays the same tensor, and takes the shape and dtype of what was saved.
  bool try_read(const std::string& key, Tensor& tensor, bool is_buffer = false) const;
  bool try_read(const std::string& key, IValue& value) const;
  bool try_read(const std::string& key, InputArchive& nested) const;
  /// As above, where a missing key is an error.
  template <class Value>
  void read(const std::string& key, Value& value, bool /*is_buffer*/ = false) const {
    if (!try_read(key, value)) refuse_key(key);
  }

  std::vector<std::string> keys() const;
  /// The values below `key`, of which there may be none.
  InputArchive below(const std::string& key) const;
  /// All tensors, under their dotted keys.
  std::map<std::string, Tensor> tensors() const;

 private:
  struct File;

  [[noreturn]] void refuse_key(const std::string& key) const;

  std::shared_ptr<const File> file_;
  std::string prefix_;
};

OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor);
InputArchive& operator>>(InputArchive& archive, Tensor& tensor);
OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors);
/// Appends to `tensors`.
InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors);

}  // namespace serialize

/// Saves a tensor, a vector of them, a module's holder or pointer, or an optimiser, to a path or a stream.
template <class Value, class Destination>
void save(const Value& value, Destination&& destination) {
  serialize::OutputArchive archive;
  archive << value;
  archive.save_to(std::forward<Destination>(destination));
}

/// Loads one of those from a path or a stream.
template <class Value, class... Source>
void load(Value& value, Source&&... source) {
  serialize::InputArchive archive;
  archive.load_from(std::forward<Source>(source)...);
  archive >> value;
}

/// The bytes of a file for Python's `torch.load`, from a dictionary of tensors.
std::vector<char> pickle_save(const IValue& value);
/// What Python's `torch.save` wrote: one tensor, or else a dictionary of all tensors under their dotted keys.
IValue pickle_load(const std::vector<char>& bytes);

}  // namespace torch
