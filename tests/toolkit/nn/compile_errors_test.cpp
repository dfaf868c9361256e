#include <algorithm>
#include <cstdlib>

#include "support/catch.hpp"
#include "support/files.hpp"

// One run of the compiler serves all the mistakes, since reading the headers takes most of its time.
TEST_CASE("each common mistake gets one compile error, which names the remedy", "[long]") {
  const auto listing = [](const std::string& name, const std::string& type) {
    return "struct " + name + " : nn::Module<" + name + "> { " + type +
           R"( part; nn::Members members() override { return {{"part", part}}; } };)";
  };
  const std::pair<std::string, std::string> mistakes[] = {
      {listing("A", "std::vector<nn::Linear>"), "replace a std::vector of modules by nn::ModuleList"},
      {listing("B", "std::shared_ptr<nn::Linear>"), "hold the part by value, or list *pointer"},
      {listing("C", "const nn::Linear"), "remove the const"},
      {"struct D { int size() const; Tensor get(int64_t); };"
       "void d() { for (const Tensor& batch : data::DataLoader(D(), {.batch_size = 2})) batch.sum(); }",
       "declare the dataset's size, get and get_batch const"},
      {"class E : public nn::Module<E> { void bprop(TensorList, TensorList, TensorList);"
       "public: Tensor forward(Tensor); }; void e() { E()(Tensor()); }",
       "bprop is public"}};

  const testing::TemporaryFolder folder;
  std::string source = "#include <eagre/data.hpp>\n#include <eagre/nn/linear.hpp>\nusing namespace eagre;\n";
  for (const auto& [code, remedy] : mistakes) source += code + "\n";
  folder.write("mistakes.cpp", source);
  const std::string command = "cd '" + folder / "" +
                              "' && LC_ALL=C '" EAGRE_COMPILER "' -std=c++20 -fsyntax-only '-I" EAGRE_HEADERS
                              "' mistakes.cpp 2>&1 | grep 'error: ' >errors";
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)

  const std::string errors = testing::contents_of(folder / "errors");
  INFO(errors);
  CHECK(std::ranges::count(errors, '\n') == std::ssize(mistakes));
  for (const auto& [code, remedy] : mistakes) CHECK_THAT(errors, ContainsSubstring(remedy));
}
