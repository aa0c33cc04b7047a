#!/bin/sh
# Builds and runs the benchmark. Arguments pick workloads.
set -eu
cd "$(dirname "$0")/../.."
# The executables are built as they are installed, and the library as a user's program would be.
cargo build --profile release-lto --package longrein-cli
AWS_LC_SYS_NO_JITTER_ENTROPY=0 cargo build --release --package longrein-bench --bin longrein-bench
exec "${CARGO_TARGET_DIR:-target}/release/longrein-bench" "$@"
