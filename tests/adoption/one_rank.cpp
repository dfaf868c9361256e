// A user's distributed program, run without a launcher: one step, which fails unless its gradient is right.
#include <eagre/distributed.hpp>
#include <eagre/eagre.hpp>

int main() {
  eagre::distributed::run([] {
    eagre::nn::Linear model(2, 1);
    eagre::distributed::DataParallel parallel(model);
    parallel.backward(model(eagre::ones({3, 2})).sum());
    if (!(model.weight.grad() == 3).all().item<bool>()) throw eagre::Error("the gradient is wrong");
  });
}
