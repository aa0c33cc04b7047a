//! Exports a run's spans by OTLP.

fn main() {}
