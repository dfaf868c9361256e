#include <cmath>
#include <thread>

#include "toolkit/distributed/launch.hpp"

using namespace eagre;
using distributed::rank;
using distributed::ReduceOp;
using distributed::world_size;
using testing::Numbers;
using testing::numbers;

TEST_CASE("the cases for any number of ranks pass under mpiexec") {
  const int ranks = GENERATE(2, 3);
  testing::check_passes(ranks, "[ranks]");
}

TEST_CASE("outside a job nothing pretends to be rank 0") {
  CHECK_THROWS_WITH(rank(), ContainsSubstring("within distributed::run"));
  CHECK_THROWS_WITH(distributed::all_reduce(ones(1)), ContainsSubstring("within distributed::run"));
  CHECK_THROWS_WITH(distributed::run([] {}, {.timeout_seconds = 0}), ContainsSubstring("timeout_seconds"));
}

TEST_CASE("all_reduce combines every dtype and layout", "[.][ranks]") {
  distributed::run([] {
    const Tensor all = arange(world_size() * 6).view({-1, 2, 3}).remainder(5) + 1;
    const std::pair<ReduceOp, Tensor> cases[] = {{ReduceOp::Sum, all.sum(0)},
                                                 {ReduceOp::Product, all.prod(0)},
                                                 {ReduceOp::Min, all.amin(0)},
                                                 {ReduceOp::Max, all.amax(0)}};
    for (const Dtype dtype : {kUInt8, kInt32, kInt64, kFloat16, kBFloat16, kFloat32, kFloat64}) {
      for (const auto& [op, expected] : cases) {
        const Tensor own = all[rank()].to(dtype).clone();
        distributed::all_reduce(own.t(), op);
        CHECK(numbers(own) == numbers(expected));
      }
    }
    const Tensor own_rank = scalar_tensor(rank(), kFloat64);
    CHECK(distributed::all_reduce(own_rank.clone(), ReduceOp::Mean).item<double>() ==
          (world_size() - 1) / 2.0);
    CHECK(distributed::all_reduce(own_rank == 1, ReduceOp::Max).item<bool>());
    CHECK_FALSE(distributed::all_reduce(own_rank == 1, ReduceOp::Min).item<bool>());
    CHECK(distributed::all_reduce(zeros({0, 2})).numel() == 0);
    const Tensor one_nan_each = zeros(world_size());
    one_nan_each[rank()] = NAN;
    CHECK(distributed::all_reduce(one_nan_each, ReduceOp::Max).isnan().all().item<bool>());
  });
}

TEST_CASE("broadcast and all_gather move tensors unchanged", "[.][ranks]") {
  distributed::run([] {
    const int last = world_size() - 1;
    for (const Dtype dtype : {kBool, kInt32, kBFloat16, kFloat64}) {
      const auto of_rank = [&](int64_t rows, int number) {
        return (arange(3 * rows).view({3, rows}) * number).to(dtype).t();
      };
      CHECK(numbers(distributed::broadcast(of_rank(2, rank()), last)) == numbers(of_rank(2, last)));
      const std::vector<Tensor> parts = distributed::all_gather(of_rank(rank(), rank()));
      REQUIRE(std::ssize(parts) == world_size());
      for (int other = 0; other <= last; ++other) {
        CHECK(parts[other].sizes() == IntArrayRef{other, 3});
        CHECK(numbers(parts[other]) == numbers(of_rank(other, other)));
      }
    }
    CHECK(stack(distributed::all_gather(scalar_tensor(rank(), kInt64))).equal(arange(world_size())));
    CHECK(cat(distributed::all_gather(zeros(0))).numel() == 0);
  });
}

TEST_CASE("no rank passes a barrier before all have reached it", "[.][ranks]") {
  distributed::run([] {
    std::ofstream("arrived" + std::to_string(rank())) << "yes";
    distributed::barrier();
    for (int other = 0; other < world_size(); ++other)
      CHECK(testing::contents_of("arrived" + std::to_string(other)) == "yes");
  });
}

TEST_CASE("calls that differ or make no sense are refused on every rank, and the job goes on", "[.][ranks]") {
  distributed::run([] {
    CHECK_THROWS_WITH(
        distributed::all_reduce(ones(rank() == 1 ? 3 : 2)),
        ContainsSubstring("rank 0 has the sum of float32[2] where rank 1 has the sum of float32[3]"));
    CHECK_THROWS_WITH(rank() == 0 ? distributed::barrier() : void(distributed::broadcast(ones(1))),
                      ContainsSubstring("rank 0 has reached barrier where rank 1 has reached broadcast"));
    CHECK_THROWS_WITH(distributed::all_gather(ones({1, rank()})), ContainsSubstring("rows of float32[1]"));
    CHECK_THROWS_WITH(distributed::broadcast(ones(1), world_size()), ContainsSubstring("expected a source"));
    CHECK_THROWS_WITH(distributed::all_reduce(arange(2), ReduceOp::Mean),
                      ContainsSubstring("floating-point"));
    CHECK_THROWS_WITH(distributed::all_reduce({}), ContainsSubstring("undefined"));
    CHECK_THROWS_WITH(distributed::run([] {}), ContainsSubstring("already running"));
    std::thread([] {
      CHECK_THROWS_WITH(distributed::barrier(), ContainsSubstring("only the thread"));
    }).join();
    CHECK(distributed::all_reduce(ones(1)).item<int>() == world_size());
  });
}

TEST_CASE("a backward pass through a collective is refused", "[.][ranks]") {
  distributed::run([] {
    const Tensor weight = ones(2, requires_grad());
    const auto refusal = ContainsSubstring("a collective has no gradient");
    CHECK_THROWS_WITH(cat(distributed::all_gather(weight)).sum().backward(), refusal);
    CHECK_THROWS_WITH(distributed::all_reduce(weight * 2).sum().backward(), refusal);
    CHECK_THROWS_WITH(distributed::broadcast(weight * 2).sum().backward(), refusal);

    const Tensor loss = distributed::broadcast(weight).sum();
    loss.backward();
    CHECK(distributed::all_reduce(loss).item<int>() == 2 * world_size());
    CHECK(numbers(weight.grad()) == Numbers{1, 1});
  });
}

TEST_CASE("ranks on one host divide its threads", "[.][ranks]") {
  const testing::ThreadCount threads(7);
  distributed::run([] { CHECK(get_num_threads() == 7 / world_size()); });
  CHECK(get_num_threads() == 7);
}

TEST_CASE("the shares of a batch make up the batch of one process", "[.][ranks]") {
  distributed::run([] {
    const data::TensorDataset dataset(arange(11));
    manual_seed(0);
    data::DataLoader whole(dataset, {.batch_size = 5, .shuffle = true});
    manual_seed(rank());
    data::DataLoader shares(dataset,
                            distributed::sharded({.batch_size = 5, .shuffle = true, .num_workers = 1}));
    for (int epoch = 0; epoch < 2; ++epoch) {
      std::vector<Numbers> expected, joined;
      for (const auto& [batch] : whole) expected.push_back(numbers(batch));
      for (const auto& [share] : shares) {
        joined.push_back(numbers(cat(distributed::all_gather(share))));
        CHECK(std::abs(share.size(0) * world_size() - std::ssize(joined.back())) < world_size());
      }
      CHECK(joined == expected);
    }
    CHECK_THROWS_WITH(distributed::sharded({.batch_size = 1 + rank()}), ContainsSubstring("batch_size 2"));
  });
}
