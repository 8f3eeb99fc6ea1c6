//! benchsweep beside its peers, taking turns in one run: `cargo bench --bench peers`.
//! It needs git and hyperfine, and numpy for the OpenBLAS figure.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use aligned_vec::{AVec, CACHELINE_ALIGN};
use benchsweep_model::median;

const BENCHSWEEP: &str = env!("CARGO_BIN_EXE_benchsweep");
const TURNS: usize = 21;
const N: usize = 1024;

const CONFIG: &str = r#"
[[benchmark]]
name = "true"
command = "/bin/true"
samples = 2000
warmup = 0
"#;

const NUMPY: &str = "
import sys, time, numpy
assert 'openblas' in str(numpy.show_config('dicts')['Build Dependencies']['blas'])
a, b, c = (numpy.random.rand(1024, 1024).astype(sys.argv[1]) for _ in range(3))
for _ in range(2):
    start = time.perf_counter()
    numpy.matmul(a, b, out=c)
print(time.perf_counter() - start)";

fn main() {
    let repo = tempfile::tempdir().expect("a temporary folder");
    let repo = repo.path();
    std::fs::write(repo.join("benchsweep.toml"), CONFIG).expect("a config");
    seconds_of(repo, "git init");
    seconds_of(repo, "git -c user.name=bench -c user.email=bench@example.com commit --allow-empty -m start");
    let ours = || Some(seconds_of(repo, "benchsweep run"));
    compare("2,000 runs of /bin/true, against hyperfine -N", None, ours, || {
        Some(seconds_of(repo, "hyperfine -N --runs 2000 /bin/true"))
    });

    for (dtype, numpy_type, direct) in
        [("f32", "float32", gemm_seconds::<f32> as fn() -> f64), ("f64", "float64", gemm_seconds::<f64>)]
    {
        let flop = Some(2.0 * (N as f64).powi(3));
        let ours =
            || printed_seconds(Command::new(BENCHSWEEP).args(["kernel", "matmul", &format!("n={N};dtype={dtype}")]));
        compare(&format!("matmul {dtype}, against gemm called directly"), flop, ours, || Some(direct()));
        let openblas = || {
            printed_seconds(Command::new("python3").args(["-c", NUMPY, numpy_type]).env("OPENBLAS_NUM_THREADS", "1"))
        };
        compare(&format!("matmul {dtype}, against OpenBLAS"), flop, ours, openblas);
    }
}

/// Prints the median of the ratios within turns, which the machine's drift hardly touches.
fn compare(what: &str, flop: Option<f64>, ours: impl Fn() -> Option<f64>, theirs: impl Fn() -> Option<f64>) {
    let turn = |index: usize| {
        if index.is_multiple_of(2) { ours().zip(theirs()) } else { theirs().zip(ours()).map(|(b, a)| (a, b)) }
    };
    let Some(turns) = (0..TURNS).map(turn).collect::<Option<Vec<(f64, f64)>>>() else {
        return println!("{what}: the peer could not be run");
    };
    let show =
        |seconds: f64| flop.map_or(format!("{seconds:.2} s"), |flop| format!("{:.1} GFLOP/s", flop / seconds / 1e9));
    let (ours, theirs) = (median(turns.iter().map(|turn| turn.0)), median(turns.iter().map(|turn| turn.1)));
    let ratio = median(turns.iter().map(|(ours, theirs)| ours / theirs));
    println!("{what}: {ratio:.2}x the time ({} against {})", show(ours), show(theirs));
}

fn seconds_of(folder: &Path, line: &str) -> f64 {
    let words: Vec<&str> = line.split(' ').map(|word| if word == "benchsweep" { BENCHSWEEP } else { word }).collect();
    let start = Instant::now();
    let output = Command::new(words[0])
        .args(&words[1..])
        .current_dir(folder)
        .env("BENCHSWEEP_CACHE", folder.join("cache"))
        .output();
    assert!(output.is_ok_and(|output| output.status.success()), "`{line}` failed");
    start.elapsed().as_secs_f64()
}

fn printed_seconds(command: &mut Command) -> Option<f64> {
    String::from_utf8(command.output().ok()?.stdout).ok()?.split_whitespace().find_map(|word| word.parse().ok())
}

/// The second of two calls on aligned arrays, as in the kernel.
#[allow(unsafe_code)]
fn gemm_seconds<T: From<f32> + Copy + 'static>() -> f64 {
    let matrix = || AVec::<T>::from_iter(CACHELINE_ALIGN, (0..N * N).map(|_| T::from(fastrand::f32())));
    let (a, b, mut c, column) = (matrix(), matrix(), matrix(), N as isize);
    let [_, seconds] = [(); 2].map(|()| {
        let (start, c, one) = (Instant::now(), black_box(c.as_mut_ptr()), gemm::Parallelism::None);
        // SAFETY: all three are N × N and column-major, and `c` overlaps neither of the others.
        unsafe {
            gemm::gemm(
                N,
                N,
                N,
                c,
                column,
                1,
                false,
                a.as_ptr(),
                column,
                1,
                b.as_ptr(),
                column,
                1,
                T::from(0.0),
                T::from(1.0),
                false,
                false,
                false,
                one,
            )
        };
        start.elapsed().as_secs_f64()
    });
    seconds
}
