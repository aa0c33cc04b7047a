//! One `sh` for each host, which outlives it just long enough to end its children.
//!
//! A parent-death signal would miss grandchildren. The end of a pipe misses nothing: the kernel
//! closes the host's end however the host dies.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use nix::unistd::Pid;

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { shell: None, groups: BTreeSet::new() });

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

fn tell(verb: &str, group: Pid) -> io::Result<()> {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    let line = format!("{verb} {group}\n");
    let told = watchdog.write(&line).or_else(|_| watchdog.restart(&line));
    if verb == "watch" && told.is_ok() {
        watchdog.groups.insert(group);
    } else {
        watchdog.groups.remove(&group);
    }
    told
}

struct Watchdog {
    shell: Option<Child>,
    /// What a new shell must be told, if someone kills this one.
    groups: BTreeSet<Pid>,
}

impl Watchdog {
    fn write(&mut self, lines: &str) -> io::Result<()> {
        let input = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut());
        input.ok_or(io::ErrorKind::NotConnected)?.write_all(lines.as_bytes())
    }

    fn restart(&mut self, line: &str) -> io::Result<()> {
        if let Some(mut dead) = self.shell.take() {
            _ = dead.try_wait();
        }
        let shell = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh")])
            .env_clear()
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        self.shell = Some(shell);
        let known: String = self.groups.iter().map(|group| format!("watch {group}\n")).collect();
        self.write(&(known + line))
    }
}
