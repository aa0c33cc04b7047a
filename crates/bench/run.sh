#!/bin/sh
# Builds and runs the benchmark. Arguments pick workloads.
set -eu
cd "$(dirname "$0")/../.."
cargo build --release --bin longrein-bench --bin longrein --bin longrein-engine \
  --package longrein-bench --package longrein-cli
exec "${CARGO_TARGET_DIR:-target}/release/longrein-bench" "$@"
