//! The testkit, over real HTTP and under the real CLI.

#![cfg(test)]

mod cli;
mod client;
mod faults;
mod pinned;
mod rejections;
mod replies;
mod scripts;
mod sealed;
