// Prints the machine's peak float32 GFLOP/s: multiply-adds in its widest registers, on every core at once.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <eagre/runtime.hpp>
#include <thread>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>

namespace {

constexpr int kSums = 12, kTurns = 10'000'000;

// The assembly keeps the compiler from merging or dropping the sums.
[[gnu::target("avx2,fma")]] void with_avx2() {
  __m256 sums[kSums] = {};
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (__m256& sum : sums) asm volatile("vfmadd213ps %0, %0, %0" : "+x"(sum));
  }
}

[[gnu::target("avx512f")]] void with_avx512() {
  __m512 sums[kSums] = {};
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (__m512& sum : sums) asm volatile("vfmadd213ps %0, %0, %0" : "+v"(sum));
  }
}

double gflops(void (*work)(), int lanes, int cores) {
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads(cores);
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  return 2.0 * kSums * lanes * kTurns * cores / elapsed.count();
}

}  // namespace

int main() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return std::puts("nan"), 0;
  const int cores = eagre::get_num_threads();
  double best = 0;
  for (int round = 0; round < 20; ++round) {
    best = std::max(best, gflops(with_avx2, 8, cores));
    if (__builtin_cpu_supports("avx512f")) best = std::max(best, gflops(with_avx512, 16, cores));
  }
  std::printf("%.0f\n", best);
}
#else
int main() { std::puts("nan"); }
#endif
