//! Glob and Grep.

mod glob;
mod grep;
mod ignore_files;
mod printer;
mod tree;

pub(crate) use glob::Glob;
pub(crate) use grep::Grep;

use crate::outcome::Failure;

fn invalid(error: impl std::fmt::Display) -> Failure {
    Failure(format!("The search is not valid: {error}"))
}
