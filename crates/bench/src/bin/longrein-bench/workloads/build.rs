//! How long a program on the default features takes to compile.

use std::time::Instant;

use crate::report::{Row, table};
use crate::{Result, cargo};

pub(super) async fn clean_builds() -> Result {
    if let Ok(true) = cargo::host_target()?.try_exists() {
        std::fs::remove_dir_all(cargo::host_target()?)?;
    }
    let mut rows = Vec::new();
    for profile in ["dev", "release"] {
        let build = || {
            let began = Instant::now();
            cargo::build_host(cargo::HOST, profile).map(|()| began.elapsed().as_secs_f64())
        };
        let all = build()?;
        cargo::clean_host(profile)?;
        rows.push(Row::new(profile, [all, build()?]));
    }
    table("Building a program, in seconds", ["from nothing", "only itself"], rows);
    Ok(())
}
