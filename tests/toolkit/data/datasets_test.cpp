// Datasets that are made from others or read from folders, and the transforms of their images.
#include <set>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace eagre::data;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;
using testing::TemporaryFolder;

namespace {

using namespace std::string_literals;
using Refusals = std::vector<std::pair<std::function<void()>, std::string>>;

void check_refusals(const Refusals& refusals) {
  for (const auto& [call, message] : refusals) CHECK_THROWS_WITH(call(), ContainsSubstring(message));
}

Numbers inputs_of(const Dataset auto& dataset, int64_t workers = 0) {
  Numbers all;
  for (const auto& batch : DataLoader(dataset, {.batch_size = 3, .num_workers = workers, .seed = 1})) {
    for (const double number : numbers(std::get<0>(batch))) all.push_back(number);
  }
  return all;
}

std::string in_new_folder(const TemporaryFolder& folder, const std::string& name, const std::string& bytes) {
  std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
  return folder.write(name, bytes);
}

std::string png_of(int gray) {
  const std::vector<uint8_t> bytes = io::encode_png(full({2, 3}, gray, kUInt8));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

TEST_CASE("datasets are mapped, narrowed and joined") {
  const TensorDataset tens(arange(5) * 10, arange(5));
  const auto negated = map_input(tens, [](const Tensor& x) { return -x; });
  CHECK(inputs_of(Subset(tens, {4, 0, 4, 1})) == Numbers{40, 0, 40, 10});
  CHECK(inputs_of(ConcatDataset(Subset(negated, {2, 1}), Subset(tens, {}), tens)) ==
        Numbers{-20, -10, 0, 10, 20, 30, 40});
  CHECK(ConcatDataset(std::vector{tens, tens}).get(8)[0].item<int>() == 30);
  CHECK(negated.get(3)[1].item<int>() == 3);
  CHECK(map(tens, [](const auto& row) { return row[0] + row[1]; }).get(2).item<int>() == 22);
  check_refusals({{[&] { Subset(tens, {5}).size(); }, "index 5 is not one of the 5"},
                  {[&] { Subset(tens, {1}).get_batch(1); }, "index 1 is not one of the 1"},
                  {[&] { ConcatDataset(tens, tens).get(-1); }, "index -1 is not one of the 10"}});
}

TEST_CASE("a random split deals out every example once, by its seed alone") {
  const TensorDataset dataset(arange(11));
  const RandomState before = get_rng_state();
  const auto [first, second, third] = random_split(dataset, {0.5, 0.3, 0.2});
  CHECK(get_rng_state() == before);
  CHECK(Sizes{first.size(), second.size(), third.size()} == Sizes{6, 3, 2});
  const Numbers dealt = inputs_of(ConcatDataset(first, second, third));
  CHECK(std::set(dealt.begin(), dealt.end()).size() == 11);
  manual_seed(5);
  CHECK(random_split(dataset, {dataset.size() - 5, 5})[0].indices() == first.indices());
  CHECK(random_split(dataset, {6, 5}, 1)[0].indices() != first.indices());
  check_refusals({{[&] {
                     random_split(dataset, {6, 6});
                   },
                   "add up to 11"},
                  {[&] {
                     random_split(dataset, {0.6, 0.6});
                   },
                   "sum of 1.2"},
                  {[&] {
                     random_split(dataset, {12, -1});
                   },
                   "at least 0"}});
}

TEST_CASE("MNIST is read from its IDX files, which must agree") {
  const TemporaryFolder folder;
  const std::string labels = "FashionMNIST/raw/t10k-labels-idx1-ubyte", header = "\0\0\x08\x01\0\0\0"s;
  const std::string images =
      "\0\0\x08\x03\0\0\0\x02\0\0\0\x1c\0\0\0\x1c"s + std::string(784, '\x33') + std::string(784, '\xff');
  in_new_folder(folder, "FashionMNIST/raw/t10k-images-idx3-ubyte", images);
  folder.write(labels, header + "\x02\x09\x04");
  const auto read = [&] { return FashionMNIST(folder / "", {.train = false}); };
  CHECK(equal(read().get(0).first, full({1, 28, 28}, 0.2)));
  CHECK(read().get(0).second == 9);
  const auto [batch, classes] = MNIST(folder / "FashionMNIST/raw", {.train = false}).get_batch({1, 0});
  CHECK(equal(batch.amax({1, 2, 3}), tensor({1.0, 0.2})));
  CHECK(equal(classes, tensor({4, 9})));

  CHECK_THROWS_WITH(MNIST(folder / "", {.train = false}),
                    ContainsSubstring("t10k-images-idx3-ubyte: there is no such file"));
  for (const auto& [bytes, fault] : {std::pair{header + "\x02\x0a\x04", "labels from 0 to 9, got 10"},
                                     {header + "\x01\x04", "it has 1 labels"},
                                     {header + "\x02\x04", "t10k-labels-idx1-ubyte"},
                                     {images, "a list of uint8 labels"}}) {
    folder.write(labels, bytes);
    CHECK_THROWS_WITH(read(), ContainsSubstring(fault));
  }
}

TEST_CASE("CIFAR is read from its binary records") {
  const TemporaryFolder folder;
  const std::string pixels = std::string(1024, '\xff') + std::string(2047, '\0') + '\x33';
  for (const char batch : {1, 2, 3, 4, 5})
    in_new_folder(folder, "cifar-10-batches-bin/data_batch_" + std::to_string(batch) + ".bin",
                  batch + pixels);
  const CIFAR10 ten(folder / "");
  CHECK(numbers(ten.targets()) == Numbers{1, 2, 3, 4, 5});
  CHECK(equal(ten.get(4).first.select(1, 31).select(1, 31), tensor({1.0, 0.0, 0.2})));
  folder.write("test.bin", "\x13\x63" + pixels + "\x01\x02" + pixels);
  CHECK(numbers(CIFAR100(folder / "", {.train = false}).targets()) == Numbers{99, 2});

  for (const auto& [bytes, fault] : {std::pair{pixels, "test_batch.bin: the file is cut short"},
                                     {'\x0a' + pixels, "got 10"},
                                     {"", "empty"}}) {
    folder.write("test_batch.bin", bytes);
    CHECK_THROWS_WITH(CIFAR10(folder / "", {.train = false}), ContainsSubstring(fault));
  }
  in_new_folder(folder, "cifar-100-python/train", "a pickle");
  CHECK_THROWS_WITH(CIFAR100(folder / ""), ContainsSubstring("unpack the binary version"));
}

TEST_CASE("an image folder has torchvision's order, and names what it cannot read") {
  const TemporaryFolder folder;
  for (const auto& [name, gray] : {std::pair{"dog/a/1.png", 4},
                                   {"dog/b.PNG", 3},
                                   {"cat/2.png", 2},
                                   {"cat/10.png", 1},
                                   {"cat/._2.png", 9},
                                   {".cache/1.png", 9},
                                   {"cat/notes.txt", 9},
                                   {"loose.png", 9}})
    in_new_folder(folder, name, png_of(gray));
  const ImageFolder images(folder / "");
  CHECK(images.classes() == std::vector<std::string>{"cat", "dog"});
  const auto [batch, classes] = *DataLoader(images, {.batch_size = 9}).begin();
  CHECK(allclose(batch, (arange(1, 5) / 255.0).view({4, 1, 1, 1}).expand({4, 3, 2, 3})));
  CHECK(numbers(classes) == Numbers{0, 0, 1, 1});
  CHECK(ImageFolder(folder / "", {.gray = true}).get(0).first.size(0) == 1);

  folder.write("cat/2.png", png_of(2).substr(0, 40));
  CHECK_THROWS_WITH(images.get(1), ContainsSubstring("cat/2.png"));
  CHECK_THROWS_WITH(ImageFolder(folder / "cat"), ContainsSubstring("a folder for each class"));
  CHECK_THROWS_WITH(ImageFolder(folder / "none"), ContainsSubstring("none: cannot list it"));
  in_new_folder(folder, "eel/notes.txt", "none yet");
  CHECK_THROWS_WITH(ImageFolder(folder / ""), ContainsSubstring("eel: the class has no PNG or JPEG"));
  folder.write("eel/1.webp", "RIFF");
  CHECK_THROWS_WITH(ImageFolder(folder / ""), ContainsSubstring("1.webp: only PNG and JPEG"));
}

TEST_CASE("images are resized, cropped and normalised") {
  const Tensor image = arange(10.0).view({1, 2, 5});
  CHECK(Resize(3)(image).sizes().vec() == Sizes{1, 3, 7});
  CHECK(numbers(Resize({1, 1})(image[0].narrow(1, 0, 2))) == Numbers{3});
  CHECK(equal(Resize({2, 2}, {.interpolation = "nearest"})(image.to(kInt64)), tensor({{{0, 2}, {5, 7}}})));
  CHECK_THROWS_WITH(Resize(3)(image.to(kInt64)), ContainsSubstring("resize a mask with"));
  CHECK_THROWS_WITH(RandomResizedCrop(3)(image > 4),
                    ContainsSubstring("RandomResizedCrop: cannot blend bool"));
  CHECK(numbers(CenterCrop({3, 2})(image)) == Numbers{2, 3, 7, 8, 0, 0});
  CHECK(numbers(Compose{CenterCrop(1),
                        [](const Tensor& x) {
                          return x.expand({2, 1, 1});
                        },
                        Normalize({1, 6}, 2)}(image)) == Numbers{0.5, -2});
  check_refusals({{[&] {
                     Resize({1, 2, 3})(image);
                   },
                   "a positive size"},
                  {[&] { Resize(2, {.interpolation = "area"})(image); }, "interpolation must be"},
                  {[&] { RandomCrop(3)(image); }, "does not fit"},
                  {[&] { RandomHorizontalFlip()(ones(3)); }, "expected an image"},
                  {[&] {
                     RandomResizedCrop(2, {.scale = {1, 0.5}})(image);
                   },
                   "1 to 0.5"},
                  {[&] { Normalize(0, 0)(image); }, "positive deviations"},
                  {[&] {
                     Normalize({0, 0, 0}, 1)(image);
                   },
                   "3 means"},
                  {[&] { Normalize(0, 1)(image.to(kUInt8)); }, "divide bytes"}});
}

TEST_CASE("random transforms reach all their outcomes, whatever the workers") {
  const Tensor image = tensor({{{1.0, 2.0}, {3.0, 4.0}}});
  const auto outcomes = [&](const ImageTransform& transform) {
    std::set<Numbers> seen;
    for (int i = 0; i < 100; ++i) seen.insert(numbers(transform(image)));
    return seen;
  };
  CHECK(outcomes(RandomCrop(2, {.padding = 1})).size() == 9);
  CHECK(
      outcomes(RandomCrop(3, {.padding = 1, .padding_mode = "edge"})).contains({1, 1, 2, 1, 1, 2, 3, 3, 4}));
  CHECK(outcomes(RandomHorizontalFlip()) == std::set<Numbers>{{1, 2, 3, 4}, {2, 1, 4, 3}});
  CHECK(outcomes(RandomVerticalFlip(1)) == std::set<Numbers>{{3, 4, 1, 2}});
  CHECK(outcomes(RandomResizedCrop(1, {.scale = {0.5, 0.5}, .ratio = {2, 2}})) ==
        std::set<Numbers>{{1.5}, {3.5}});
  CHECK(outcomes(RandomResizedCrop(1, {.scale = {1, 1}, .ratio = {0.5, 0.5}})) == std::set<Numbers>{{2}});

  const auto augmented =
      map_input(TensorDataset(rand({8, 1, 6, 6})), Compose{RandomResizedCrop(3), RandomHorizontalFlip()});
  CHECK(inputs_of(augmented, 2) == inputs_of(augmented));
}
