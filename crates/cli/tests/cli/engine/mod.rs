//! The `longrein-engine` executable.

mod hosts;
mod lines;

pub(crate) const ENGINE: &str = env!("CARGO_BIN_EXE_longrein-engine");
