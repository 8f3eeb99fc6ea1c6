use std::convert::Infallible;
use std::time::{Duration, Instant};

/// Some 100,000 times a coarse timer's resolution.
const LEAST_BATCH: Duration = Duration::from_millis(5);
/// Past this, cold caches cost a first call too little to be worth a second.
const LONG_CALL: Duration = Duration::from_millis(500);

/// The seconds that one call takes, from a batch of calls that follows a warm-up.
#[inline(always)]
pub(crate) fn time_calls(mut call: impl FnMut()) -> f64 {
    let Ok(seconds) = time_batches::<Infallible>(
        u32::MAX,
        #[inline(always)]
        |calls| {
            let start = Instant::now();
            for _ in 0..calls {
                call();
            }
            Ok(start.elapsed())
        },
    );
    seconds
}

/// The same, where `batch` makes so many calls, at most `most`, and says how long they took.
#[inline(always)]
pub(crate) fn time_batches<E>(most: u32, mut batch: impl FnMut(u32) -> Result<Duration, E>) -> Result<f64, E> {
    let (mut calls, mut enough) = (1u32, LONG_CALL);
    loop {
        let elapsed = batch(calls)?;
        if elapsed >= enough || calls == most {
            return Ok(elapsed.as_secs_f64() / f64::from(calls));
        }
        let shortfall = LEAST_BATCH.div_duration_f64(elapsed);
        calls = ((f64::from(calls) * (1.5 * shortfall).clamp(1.0, 30.0)).ceil() as u32).min(most);
        enough = LEAST_BATCH;
    }
}
