//! Compiles every Rust snippet of the README and the docs as a doctest.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
