//! One `sh` for each host, which outlives it just long enough to end its children.
//!
//! A parent-death signal would miss grandchildren. The end of a pipe misses nothing: the kernel
//! closes the host's end however the host dies.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nix::unistd::Pid;

/// Keeps a shell that dies as it starts from being replaced in a spin.
const RESTART_DELAY: Duration = Duration::from_millis(100);

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(Mutex::default);
/// How each of this host's marks begins. A process id would repeat, across containers and in time.
static HOST: LazyLock<String> =
    LazyLock::new(|| format!("{:016x}-", RandomState::new().hash_one(std::process::id())));

/// Text that stands for one owner of processes. Dropping it ends those whose environment holds it.
#[derive(Debug)]
pub(crate) struct Mark(String);

impl Mark {
    pub(crate) fn issue() -> Self {
        let mut watchdog = lock();
        watchdog.marks_issued += 1;
        watchdog.marks_in_use += 1;
        // The dot keeps one mark from being the start of another.
        Self(format!("{}{}.", *HOST, watchdog.marks_issued))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        let mut watchdog = lock();
        watchdog.marks_in_use -= 1;
        _ = watchdog.send(&format!("sweep {}\n", self.0));
    }
}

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
    if !watchdog.groups.is_empty() || watchdog.marks_in_use > 0 {
        // An empty line does nothing to a shell that has taken over already.
        _ = watchdog.send("\n");
    }
}

#[derive(Default)]
struct Watchdog {
    input: Option<ChildStdin>,
    /// What a new shell must be told, if someone kills this one.
    groups: BTreeSet<Pid>,
    marks_issued: u64,
    marks_in_use: usize,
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
            .args(["-c", include_str!("watchdog.sh"), "sh", HOST.as_str()])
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
