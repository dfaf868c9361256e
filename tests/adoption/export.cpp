// A user's program that exports a model, and fails unless the file names its weight.
#include <eagre/eagre.hpp>
#include <eagre/onnx.hpp>
#include <fstream>
#include <sstream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const eagre::nn::Sequential model(eagre::nn::Linear(2, 3), eagre::nn::Tanh());
  eagre::onnx::save(argv[1], model, {eagre::zeros({1, 2})}, {.batch_dims = {0}});
  std::ostringstream bytes;
  bytes << std::ifstream(argv[1]).rdbuf();
  return bytes.str().find("0.weight") == std::string::npos ? 1 : 0;
}
