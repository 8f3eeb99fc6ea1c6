use num_traits::Float;

pub(crate) trait Element: Float + Into<f64> + Send + Sync + 'static {
    fn of(integer: i32) -> Self;

    /// Scattered integers from -2 to 2. Their sums and products are exact, so checks need no tolerance.
    fn scattered(count: usize, seed: u64) -> Vec<Self> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..count).map(|_| Self::of(random.i32(-2..=2))).collect()
    }

    /// An output that starts out wrong, and whose pages are already mapped.
    fn blank(count: usize) -> Vec<Self> {
        vec![Self::nan(); count]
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
