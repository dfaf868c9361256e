// Finding the weights that a path stands for: a file, an index of shards, or a Hugging Face folder.
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "toolkit/io/catalog.hpp"

namespace eagre::io {
namespace {

namespace fs = std::filesystem;

// As for the header of a safetensors file.
constexpr uint64_t kMaxIndexBytes = 100'000'000;
constexpr std::string_view kIndexSuffix = ".index.json";
// What transformers and diffusers call their weights, in the order in which they look for them.
constexpr std::array<std::string_view, 4> kUsualNames{"model.safetensors", "pytorch_model.bin",
                                                      "diffusion_pytorch_model.safetensors",
                                                      "diffusion_pytorch_model.bin"};

std::string find_in_folder(std::string_view op, const std::string& folder) {
  for (const std::string_view name : kUsualNames) {
    for (const std::string_view suffix : {std::string_view(), kIndexSuffix}) {
      const fs::path path = fs::path(folder) / core::text(name, suffix);
      if (std::error_code error; fs::exists(fs::symlink_status(path, error))) return path;
    }
  }
  fail(op, folder, ": the folder has no ", kUsualNames[0], " or ", kUsualNames[1], ", nor the ", kIndexSuffix,
       " of either; name the file of weights");
}

Catalog list_file(const SharedFile& file) {
  return is_pytorch_file(*file) ? list_pytorch(file) : list_safetensors(file);
}

Catalog list_shards(const InputFile& file) {
  if (file.size() > kMaxIndexBytes) file.fail("an index of shards has at most 100 MB");
  const auto index = nlohmann::json::parse(file.read(0, file.size()), nullptr, /*allow_exceptions=*/false);
  if (index.is_discarded()) file.fail("it is not valid JSON");
  const auto places = index.find("weight_map");
  if (places == index.end() || !places->is_object())
    file.fail("it has no weight_map, as an index of shards does; name the folder or the file of weights");
  std::map<std::string, Catalog> shards;
  Catalog all;
  for (const auto& place : places->items()) {
    const std::string name = place.value().is_string() ? place.value().get<std::string>() : "";
    if (name.empty() || name.find('/') != std::string::npos)
      file.fail("the shard of ", quote(place.key()), " must be the name of a file in the same folder");
    const auto [shard, is_new] = shards.try_emplace(name);
    if (is_new) {
      shard->second =
          list_file(std::make_shared<InputFile>(file.op(), fs::path(file.path()).replace_filename(name)));
    }
    if (!all.tensors.insert(shard->second.tensors.extract(place.key())).inserted)
      file.fail("it places ", quote(place.key()), " in ", quote(name), ", which lacks it");
  }
  return all;
}

}  // namespace

Catalog list_weights(std::string_view op, const std::string& path) {
  std::error_code error;
  const auto file =
      std::make_shared<InputFile>(op, fs::is_directory(path, error) ? find_in_folder(op, path) : path);
  return file->path().ends_with(".json") ? list_shards(*file) : list_file(file);
}

}  // namespace eagre::io
