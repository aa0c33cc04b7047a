//! A host in a process of its own, for tests that kill or measure it. It is this binary, running
//! the same test.

use std::process::{Child, Stdio};

use longrein::Options;
use longrein_testkit::{Sealed, pinned_cli};

use crate::support::{ENGINE, on_cli};

const ROLE: &str = "LONGREIN_TEST_ROLE";
const CLI: &str = "LONGREIN_TEST_CLI";

/// Starts the running test again inside `sealed`, where [`role`] then returns `role`.
pub(crate) fn start(sealed: &Sealed, role: &str) -> Child {
    let mut host = sealed.command(std::env::current_exe().unwrap());
    host.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .arg("--include-ignored");
    host.env(ROLE, role).env(CLI, pinned_cli().unwrap()).stdout(Stdio::null()).spawn().unwrap()
}

/// In such a host, its role, and options that inherit its sealed environment.
pub(crate) fn role() -> Option<(String, Options)> {
    let (role, cli) = (std::env::var(ROLE).ok()?, std::env::var_os(CLI)?);
    let options = Options::new().engine(ENGINE.get());
    Some((role, if on_cli() { options.cli_path(cli) } else { options }))
}

pub(crate) fn kill(mut host: Child) {
    host.kill().unwrap();
    host.wait().unwrap();
}

/// Waits for a host whose own assertions are the test.
#[cfg(target_os = "linux")]
pub(crate) async fn passes(mut host: Child) {
    let status = tokio::task::spawn_blocking(move || host.wait()).await.unwrap().unwrap();
    assert!(status.success(), "the host failed, as it has printed");
}

/// One of the sizes in this process's status, in KiB.
#[cfg(target_os = "linux")]
pub(crate) fn memory(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}
