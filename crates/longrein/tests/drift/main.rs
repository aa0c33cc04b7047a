//! Holds this crate and docs/names.md against the pinned official SDKs.
//!
//! Each name that they declare is either covered, by code that must compile or a sample that must
//! decode, or left out with a reason. A name in neither list fails, and so does a stale one.

#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

/// The text of `"name" => use` entries. Each use is compiled, with the binding, and never run.
macro_rules! covered {
    (|$binding:ident: $ty:ty| $($name:literal => $usage:expr,)+) => {{
        $(#[allow(unused_variables, reason = "not every use needs it")]
        let _ = |$binding: $ty| _ = $usage;)+
        [$(($name, stringify!($usage))),+]
    }};
}

mod controls;
mod declarations;
mod functions;
mod hooks;
mod messages;
mod options;
mod page;
mod python;
mod tools;
mod types;

use std::collections::BTreeSet;

/// An argument for a use that is never run.
fn any<T>() -> T {
    unreachable!()
}

/// Fails unless each declared name is listed exactly once, and nothing else is.
#[track_caller]
fn assert_no_drift(declared: &[String], covered: &[&str], left_out: &[(&str, &str)]) {
    let problems = drift(declared, covered, left_out);
    assert!(problems.is_empty(), "see docs/contributing.md:\n{}", problems.join("\n"));
}

fn drift(declared: &[String], covered: &[&str], left_out: &[(&str, &str)]) -> Vec<String> {
    let declared: BTreeSet<_> = declared.iter().map(String::as_str).collect();
    let (mut listed, mut problems) = (BTreeSet::new(), Vec::new());
    for &name in covered.iter().chain(left_out.iter().map(|(name, _)| name)) {
        if !listed.insert(name) {
            problems.push(format!("{name} is listed twice"));
        }
    }
    let unexplained = left_out.iter().filter(|(_, reason)| reason.is_empty());
    problems.extend(unexplained.map(|(name, _)| format!("{name} needs a reason")));
    problems.extend(declared.difference(&listed).map(|name| format!("{name} is new")));
    problems.extend(listed.difference(&declared).map(|name| format!("{name} is gone")));
    problems
}

#[test]
fn every_way_to_drift_is_reported() {
    let declared = ["kept", "skipped", "added"].map(String::from);
    assert_eq!(
        drift(&declared, &["kept", "removed"], &[("skipped", ""), ("kept", "why")]),
        ["kept is listed twice", "skipped needs a reason", "added is new", "removed is gone"]
    );
}
