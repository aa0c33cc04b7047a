//! One `sh` for each host, which outlives it just long enough to end its children.
//!
//! A parent-death signal would miss grandchildren. The end of a pipe misses nothing: the kernel
//! closes the host's end however the host dies.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nix::unistd::Pid;

/// Keeps a shell that dies as it starts from being replaced in a spin.
const RESTART_DELAY: Duration = Duration::from_millis(100);

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { input: None, groups: BTreeSet::new() });

/// Has the group ended when the host ends.
pub(crate) fn watch(group: Pid) -> io::Result<()> {
    tell("watch", group)
}

/// Ends the group now, in the background.
pub(crate) fn end(group: Pid) {
    // It fails only when no `sh` can be started, and then there is nobody left to ask.
    _ = tell("end", group);
}

/// Takes a group that has ended off the list.
pub(crate) fn forget(group: Pid) {
    _ = tell("forget", group);
}

fn lock() -> MutexGuard<'static, Watchdog> {
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tell(verb: &str, group: Pid) -> io::Result<()> {
    let mut watchdog = lock();
    let told = watchdog.send(&format!("{verb} {group}\n"));
    if verb == "watch" && told.is_ok() {
        watchdog.groups.insert(group);
    } else {
        watchdog.groups.remove(&group);
    }
    told
}

/// Replaces a shell that someone kills, without waiting for the next group to come or go.
fn outlive(mut shell: Child) {
    _ = shell.wait();
    thread::sleep(RESTART_DELAY);
    let mut watchdog = lock();
    if !watchdog.groups.is_empty() {
        // An empty line does nothing to a shell that has taken over already.
        _ = watchdog.send("\n");
    }
}

struct Watchdog {
    input: Option<ChildStdin>,
    /// What a new shell must be told, if someone kills this one.
    groups: BTreeSet<Pid>,
}

impl Watchdog {
    fn send(&mut self, line: &str) -> io::Result<()> {
        self.write(line).or_else(|_| self.start().and_then(|()| self.write(line)))
    }

    fn write(&mut self, line: &str) -> io::Result<()> {
        self.input.as_mut().ok_or(io::ErrorKind::NotConnected)?.write_all(line.as_bytes())
    }

    fn start(&mut self) -> io::Result<()> {
        let mut shell = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh"), "sh"])
            .args(self.groups.iter().map(Pid::to_string))
            .env_clear()
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        self.input = shell.stdin.take();
        thread::Builder::new().name("longrein-watchdog".into()).spawn(|| outlive(shell)).map(drop)
    }
}
