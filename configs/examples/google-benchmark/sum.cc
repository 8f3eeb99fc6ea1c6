#include <benchmark/benchmark.h>

#include <numeric>
#include <vector>

static void BM_sum(benchmark::State& state) {
  const std::vector<float> items(state.range(0), 1.0f);
  for (auto _ : state) {
    benchmark::DoNotOptimize(std::accumulate(items.begin(), items.end(), 0.0f));
  }
  state.SetBytesProcessed(state.iterations() * items.size() * sizeof(float));
}
BENCHMARK(BM_sum)->Range(64, 4096);

BENCHMARK_MAIN();
