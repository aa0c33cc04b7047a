//! Tool inputs and outputs, as the real CLI sends them.

#![cfg(test)]

mod parsing;
mod session;
mod tools;
