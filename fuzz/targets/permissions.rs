//! The input is a rule on one line, and then a shell command, which also serves as a path and a URL.

#![no_main]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_permissions::{Call, Disk, Policy, Setup, Verdict};
use longrein_protocol::SessionConfig;

const CWD: &str = "/work";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((rule, command)) = input.split_once('\n') else { return };
    let shell = |command| Call::shell("Bash", command, CWD.as_ref());
    let allows = |policy: &Policy, call| matches!(policy.decide(call), Verdict::Allow(_));

    let (bare, chained) = (policy(&[], &[]).unwrap(), format!("rm x; {command}"));
    let chained = shell(&chained);
    assert!(!allows(&policy(&["Bash"], &["Bash(rm *)"]).unwrap(), &chained), "a deny rule holds");
    assert!(!allows(&policy(&["Bash(git *)"], &[]).unwrap(), &chained), "nothing rides along");

    let (Some(denying), Some(both)) = (policy(&[], &[rule]), policy(&[rule], &[rule])) else {
        return;
    };
    let path = Path::new(CWD).join(command);
    let (read, fetch) = (Call::read("Read", &path, &path), Call::url("WebFetch", command));
    for call in &[shell(command), read, fetch] {
        let allows = |policy: &Policy| matches!(policy.decide(call), Verdict::Allow(_));
        assert!(!allows(&denying) || allows(&bare), "a deny rule grants nothing");
        assert!(!allows(&both) || allows(&bare), "a deny rule outranks the same allow rule");
    }
});

fn policy(allow: &[&str], deny: &[&str]) -> Option<Policy> {
    let mut config = SessionConfig::default();
    config.allowed_tools.extend(allow.iter().map(|&rule| rule.into()));
    config.disallowed_tools.extend(deny.iter().map(|&rule| rule.into()));
    Policy::new(Setup::new(CWD.as_ref(), &config).disk(Arc::new(NoLinks))).ok()
}

#[derive(Debug)]
struct NoLinks;

impl Disk for NoLinks {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Some(path.to_owned())
    }

    fn is_dir(&self, path: &Path) -> bool {
        path.extension().is_none()
    }

    fn list(&self, _: &Path) -> Vec<OsString> {
        vec!["a.txt".into(), "-d".into()]
    }
}
