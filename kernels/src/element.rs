use aligned_vec::{AVec, CACHELINE_ALIGN};
use num_traits::Float;

/// Its arrays start on a cache line. Left to the allocator, a copy can be 30 times slower at some sizes.
pub(crate) trait Element: Float + Into<f64> + Send + Sync + 'static {
    fn of(integer: i32) -> Self;

    /// Scattered integers from -2 to 2. Their sums and products are exact, so checks need no tolerance.
    fn scattered(count: usize, seed: u64) -> AVec<Self> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut array = Self::blank(count);
        array.fill_with(|| Self::of(random.i32(-2..=2)));
        array
    }

    /// An output that starts out wrong, and whose pages are already mapped.
    fn blank(count: usize) -> AVec<Self> {
        let mut array = AVec::with_capacity(CACHELINE_ALIGN, count);
        array.resize(count, Self::nan());
        array
    }
}

impl Element for f32 {
    #[inline(always)]
    fn of(integer: i32) -> Self {
        integer as Self
    }
}

impl Element for f64 {
    #[inline(always)]
    fn of(integer: i32) -> Self {
        integer.into()
    }
}
