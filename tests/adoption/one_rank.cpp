// A user's program that links Eagre::distributed. Without a launcher it is a job of one rank.
#include <eagre/distributed.hpp>
#include <eagre/eagre.hpp>

int main() {
  eagre::distributed::run([] {
    eagre::nn::Linear model(3, 1);
    eagre::distributed::DataParallel parallel(model);
    parallel.backward(model(eagre::ones({4, 3})).mean(), 4);
    if (!model.weight.grad().allclose(eagre::ones({1, 3}))) throw eagre::Error("the gradient is wrong");
  });
}
