// Prints the machine's peak float32 GFLOP/s with AVX2: multiply-adds in registers, on every core at once.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <eagre/runtime.hpp>
#include <thread>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>

namespace {

constexpr int kSums = 12, kLanes = 8, kTurns = 10'000'000;

[[gnu::target("avx2,fma")]] void multiply_and_add() {
  __m256 sums[kSums] = {};
  const __m256 half = _mm256_set1_ps(0.5F);
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (__m256& sum : sums) {
      sum = _mm256_fmadd_ps(sum, half, half);
      // Keeps the compiler from merging or dropping the sums.
      asm volatile("" : "+x"(sum));
    }
  }
}

double gflops(int cores) {
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads(cores);
    for (std::jthread& thread : threads) thread = std::jthread(multiply_and_add);
  }
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  return 2.0 * kSums * kLanes * kTurns * cores / elapsed.count();
}

}  // namespace

int main() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return std::puts("nan"), 0;
  double best = 0;
  for (int round = 0; round < 20; ++round) best = std::max(best, gflops(eagre::get_num_threads()));
  std::printf("%.0f\n", best);
}
#else
int main() { std::puts("nan"); }
#endif
