//! Tests that need something of the machine.

use std::io::{self, Write};
use std::{env, thread};

/// Whether a test that needs `what` can run.
///
/// If it cannot, that is said on the real standard error, where a passing test's output shows.
///
/// ```
/// # fn main() -> std::io::Result<()> {
/// let has_git = std::process::Command::new("git").arg("--version").output().is_ok();
/// if !longrein_testkit::needs("git", has_git)? {
///     return Ok(());
/// }
/// # Ok(())
/// # }
/// ```
///
/// # Errors
///
/// It is missing and `CI` is set, since nothing may be skipped there.
#[doc(hidden)] // Not API: it serves longrein's own tests.
pub fn needs(what: &str, is_present: bool) -> io::Result<bool> {
    if !is_present {
        let thread = thread::current();
        let reason = format!("{} needs {what}", thread.name().unwrap_or("a test"));
        if env::var_os("CI").is_some() {
            return Err(io::Error::new(io::ErrorKind::NotFound, reason));
        }
        // The test harness hides what `eprintln!` writes, but not this.
        writeln!(io::stderr(), "SKIPPED: {reason}")?;
    }
    Ok(is_present)
}
