//! The files of this folder that the binary carries with it.

pub const MATMUL_SUITE: &str = include_str!("matmul.toml");
pub const M3_MAX_MATMUL: &str = include_str!("references/m3-max-matmul.csv");
