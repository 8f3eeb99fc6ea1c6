//! The built-in workloads. Each times itself, and then checks its own result.

mod arrays;
mod element;
mod gpu;
mod matmul;
mod timing;

use benchsweep_model::{Params, Work};
use miette::Diagnostic;

use element::Element;
pub use gpu::{Adapter, GpuTimes, adapters};

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Kernel {
    Matmul,
    Fill,
    Copy,
    Sequence,
    Sum,
    Fma,
}

impl Kernel {
    pub const ALL: &[Self] = &[Self::Matmul, Self::Fill, Self::Copy, Self::Sequence, Self::Sum, Self::Fma];

    pub fn name(self) -> &'static str {
        match self {
            Self::Matmul => "matmul",
            Self::Fill => "fill",
            Self::Copy => "copy",
            Self::Sequence => "sequence",
            Self::Sum => "sum",
            Self::Fma => "fma",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kernel| kernel.name() == name)
    }

    pub fn parameters(self) -> &'static [&'static str] {
        if self == Self::Matmul { &["n", "dtype", "threads"] } else { &["n", "dtype"] }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error, Diagnostic)]
#[non_exhaustive]
pub enum Error {
    #[error("`{name}` must be {expected}")]
    Parameter { name: &'static str, expected: &'static str },
    #[error("cannot start the threads: {0}")]
    Threads(String),
    /// This device cannot run it at this point, and why.
    #[error("{0}")]
    Unsupported(String),
    #[error("the GPU failed: {0}")]
    Device(String),
    #[error("the kernel's result is wrong")]
    WrongResult,
}

/// A kernel at one point.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    kernel: Kernel,
    n: usize,
    is_single: bool,
    threads: usize,
}

impl Job {
    /// `dtype` defaults to f64 and `threads` to 1. With 0 threads, every core is used.
    pub fn new(kernel: Kernel, params: &Params) -> Result<Self, Error> {
        let whole = |name, default: Option<f64>, range: std::ops::RangeInclusive<f64>, expected| {
            let number = params.get(name).map_or(default, |value| value.number());
            let valid = number.filter(|number| number.fract() == 0.0 && range.contains(number));
            valid.map(|number| number as usize).ok_or(Error::Parameter { name, expected })
        };
        let is_single = match params.get("dtype").map(ToString::to_string).as_deref() {
            Some("f32") => true,
            Some("f64") | None => false,
            Some(_) => return Err(Error::Parameter { name: "dtype", expected: "f32 or f64" }),
        };
        let n = whole("n", None, 1.0..=2f64.powi(31), "a whole number from 1 to 2^31")?;
        let threads = whole("threads", Some(1.0), 0.0..=1024.0, "a whole number up to 1024, or 0 for every core")?;
        Ok(Self { kernel, n, is_single, threads })
    }

    /// What one call does.
    pub fn work(&self) -> Work {
        let n = self.n as f64;
        let (kind, amount) = match self.kernel {
            Kernel::Matmul => ("flop", 2.0 * n.powi(3)),
            Kernel::Fma => ("flop", 2.0 * arrays::CHAIN as f64 * n),
            Kernel::Fill | Kernel::Copy | Kernel::Sequence | Kernel::Sum => ("bytes", self.memory()),
        };
        Work::from([(kind.to_owned(), amount)])
    }

    /// The bytes in its arrays.
    pub fn memory(&self) -> f64 {
        let n = self.n as f64;
        let elements = match self.kernel {
            Kernel::Matmul => 3.0 * n * n,
            Kernel::Copy | Kernel::Fma => 2.0 * n,
            Kernel::Fill | Kernel::Sequence | Kernel::Sum => n,
        };
        elements * if self.is_single { 4.0 } else { 8.0 }
    }

    /// The seconds that one call takes.
    pub fn run(&self) -> Result<f64, Error> {
        // Twelve AVX2 registers of either type: enough independent chains to hide the latency.
        if self.is_single { self.run_as::<f32, 96>() } else { self.run_as::<f64, 48>() }
    }

    fn run_as<T: Element, const LANES: usize>(&self) -> Result<f64, Error> {
        match self.kernel {
            Kernel::Matmul => matmul::run::<T>(self.n, self.threads),
            Kernel::Fill => arrays::fill::<T>(self.n),
            Kernel::Copy => arrays::copy::<T>(self.n),
            Kernel::Sequence => arrays::sequence::<T>(self.n),
            Kernel::Sum => arrays::sum::<T, LANES>(self.n),
            Kernel::Fma => arrays::fma::<T, LANES>(self.n),
        }
    }
}

fn verified(seconds: f64, is_right: bool) -> Result<f64, Error> {
    if is_right { Ok(seconds) } else { Err(Error::WrongResult) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(kernel: Kernel, params: &str) -> Result<Job, Error> {
        Job::new(kernel, &params.parse().unwrap())
    }

    #[test]
    fn every_kernel_passes_its_own_check_at_awkward_sizes() {
        for &kernel in Kernel::ALL {
            for params in ["n=1", "n=3;dtype=f32", "n=101;threads=2", "n=243;dtype=f32;threads=0"] {
                assert!(job(kernel, params).unwrap().run().unwrap() > 0.0, "{kernel:?} {params}");
            }
        }
    }

    #[test]
    fn the_largest_matmul_is_known_to_need_26_gb() {
        let job = job(Kernel::Matmul, "n=32768").unwrap();
        assert_eq!((job.memory() / 1e9).round(), 26.0);
        assert_eq!(job.work()["flop"], 2f64.powi(46));
    }

    #[test]
    fn bad_parameters_are_named() {
        for (params, wrong) in
            [("n=0", "n"), ("n=1.5", "n"), ("", "n"), ("n=1;dtype=i8", "dtype"), ("n=1;threads=x", "threads")]
        {
            assert!(matches!(job(Kernel::Matmul, params), Err(Error::Parameter { name, .. }) if name == wrong));
        }
    }
}
