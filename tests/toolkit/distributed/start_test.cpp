// What a job takes over from the program around it. Each hidden case needs a process of its own.
#include <mpi.h>

#include <thread>

#include "toolkit/distributed/launch.hpp"

using namespace eagre;
using testing::is_same_everywhere;

TEST_CASE("a job checks MPI's thread level, and gives unseeded ranks one stream") {
  for (const char* name :
       {"MPI without threads", "MPI of another thread", "unseeded ranks", "ranks that drew"})
    testing::check_passes(2, name);
}

TEST_CASE("MPI without threads", "[.]") {
  MPI_Init(nullptr, nullptr);
  CHECK_THROWS_WITH(distributed::run([] {}), ContainsSubstring("replace MPI_Init by MPI_Init_thread"));
  MPI_Finalize();
}

TEST_CASE("MPI of another thread", "[.]") {
  int level = 0, own_rank = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  std::thread([] {
    CHECK_THROWS_WITH(distributed::run([] {}), ContainsSubstring("only the thread that started MPI"));
  }).join();
  manual_seed(100 + own_rank);
  distributed::run([&] { CHECK(get_rng_state() == RandomState{.seed = 100U + own_rank}); });
  MPI_Finalize();
}

TEST_CASE("unseeded ranks", "[.][unseeded]") {
  distributed::run([] {
    const Tensor split = randperm(20);
    CHECK(is_same_everywhere(split));
    const data::TensorDataset dataset(split);
    data::DataLoader whole(dataset, {.batch_size = 20, .shuffle = true});
    CHECK(is_same_everywhere((*whole.begin())[0]));

    nn::Linear model(1, 1);
    const distributed::DataParallel parallel(model);
    data::DataLoader shares(dataset, distributed::sharded({.batch_size = 20, .shuffle = true}));
    CHECK(std::get<0>(cat(distributed::all_gather((*shares.begin())[0])).sort()).equal(arange(20)));
  });
}

TEST_CASE("ranks that drew", "[.][unseeded]") {
  randperm(20);
  distributed::run([] {
    CHECK(is_same_everywhere(rand(4)));
    CHECK_THROWS_WITH(distributed::sharded({}), ContainsSubstring("move those draws into run"));
  });
}
