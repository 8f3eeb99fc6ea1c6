use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

fn sort(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sort");
    for size in [256, 4096] {
        let shuffled: Vec<u32> = (0..size).map(|index: u32| index.wrapping_mul(2_654_435_761)).collect();
        group.throughput(Throughput::Elements(size.into()));
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
            bencher.iter_batched_ref(|| shuffled.clone(), |items| items.sort_unstable(), BatchSize::SmallInput)
        });
    }
}

criterion_group!(benches, sort);
criterion_main!(benches);
