//! The input is git's index, in a project whose local settings have an allow rule.

#![no_main]

use std::fs;

use longrein_settings::{Error, check_project};

const LOCAL: &str = ".claude/settings.local.json";

libfuzzer_sys::fuzz_target!(|index: &[u8]| {
    let project = tempfile::tempdir().unwrap();
    let check = |index: &[u8]| {
        for (file, bytes) in
            [(LOCAL, &br#"{"permissions":{"allow":["Bash"]}}"#[..]), (".git/index", index)]
        {
            let file = project.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        check_project(project.path(), None)
    };
    if check(index).is_ok() {
        let is_seen =
            |id_len| matches!(check(&tracking(index, id_len)), Err(Error::Untrusted { .. }));
        assert!(is_seen(20) || is_seen(32), "no other entry hides a tracked file");
    }
});

/// `index` with the local settings in front, and then an empty path, which is what version 4 takes
/// to come before the first entry.
fn tracking(index: &[u8], id_len: usize) -> Vec<u8> {
    let entry = |dropped: &str, path: &str| {
        let head = [&vec![0xFF; 40 + id_len][..], &[0, path.len() as u8]].concat();
        match index[7] {
            4 => [&head[..], &[dropped.len() as u8], path.as_bytes(), &[0]].concat(),
            _ => [&head[..], path.as_bytes(), &[0; 8][(head.len() + path.len()) % 8..]].concat(),
        }
    };
    let count = u32::from_be_bytes(index[8..12].try_into().unwrap()) + 2;
    [&index[..8], &count.to_be_bytes(), &entry("", LOCAL), &entry(LOCAL, ""), &index[12..]].concat()
}
