#include "toolkit/io/catalog.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace eagre::io {

const Tensor& TensorMap::at(const std::string& name) const {
  if (const auto entry = find(name); entry != end()) return entry->second;
  if (const auto cause = unreadable.find(name); cause != unreadable.end()) throw Error(cause->second);
  fail("at", "there is no tensor ", quote(name));
}

Tensor& TensorMap::at(const std::string& name) { return const_cast<Tensor&>(std::as_const(*this).at(name)); }

Tensor StoredTensor::read() const {
  const std::unique_ptr<ByteStream> stream = open();
  const auto span = static_cast<int64_t>(stream->capacity() / type.size);
  const Tensor elements = read_elements(*stream, type, strides.empty() ? sizes : std::vector{span});
  stream->finish();
  return strides.empty() ? elements : elements.as_strided(sizes, strides).contiguous().detach();
}

std::optional<std::vector<int64_t>> StoredTensor::dense_order() const {
  std::vector<int64_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  if (strides.empty()) return order;
  std::ranges::stable_sort(order, std::greater(), [&](int64_t dim) { return strides[dim]; });
  int64_t covered = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); covered *= sizes[*dim++]) {
    if (sizes[*dim] > 1 && strides[*dim] != covered) return {};
  }
  return order;
}

StoredTensors take_part(StoredTensors& all, const std::string& prefix) {
  StoredTensors part;
  for (auto entry = all.lower_bound(prefix); entry != all.end() && entry->first.starts_with(prefix);
       entry = all.erase(entry))
    part.emplace(entry->first.substr(prefix.size()), std::move(entry->second));
  return part;
}

TensorMap read_each(const std::vector<std::string>& names,
                    const std::function<Tensor(const std::string&)>& read) {
  TensorMap tensors;
  for (const std::string& name : names) {
    try {
      tensors.emplace(name, read(name));
    } catch (const Unsupported& error) {
      tensors.unreadable.emplace(name, error.what());
    }
  }
  if (tensors.empty() && !names.empty()) throw Error(tensors.unreadable.begin()->second);
  return tensors;
}

TensorMap read_each(std::string_view op, const std::string& path, const StoredTensors& stored) {
  std::vector<std::string> names;
  for (const auto& entry : stored) names.push_back(entry.first);
  return read_each(names, [&](const std::string& name) {
    const StoredTensor& tensor = stored.at(name);
    if (!tensor.fault.empty())
      throw Unsupported(core::text(op, ": ", path, ": tensor ", quote(name), ": ", tensor.fault));
    return tensor.read();
  });
}

void require_all_read(std::string_view op, const std::string& path, const TensorMap& tensors) {
  if (tensors.unreadable.empty()) return;
  fail(op, path, ": ", quote(tensors.unreadable.begin()->first),
       " could not be read, and would be lost; clear tensors.unreadable to write the others");
}

}  // namespace eagre::io
