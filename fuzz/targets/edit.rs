//! The input is `old_string`, `new_string` and a file, with `|` between them.
//!
//! The replacement is private to `longrein-tools`, so its files are compiled here, beside stand-ins
//! for the few names that they import.

#![no_main]
#![allow(dead_code, reason = "only a part of each file is used")]

#[path = "../../crates/tools/src/files/diff.rs"]
mod diff;
#[path = "../../crates/tools/src/limits.rs"]
mod limits;
#[path = "../../crates/tools/src/outcome.rs"]
mod outcome;
#[path = "../../crates/tools/src/files/replace.rs"]
mod replace;
#[path = "../../crates/tools/src/files/text.rs"]
mod text;

use longrein_protocol::tool::EditInput;
use text::{as_shown, lines, split_bom};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts = Vec::from_iter(input.splitn(3, |&byte| byte == b'|'));
    let [old, new, file] = parts[..] else { return };
    let (Ok(old), Ok(new)) = (str::from_utf8(old), str::from_utf8(new)) else { return };
    let mut edit = EditInput::default();
    (edit.old_string, edit.new_string, edit.replace_all) = (old.into(), new.into(), Some(true));
    let Ok(edited) = replace::apply(&edit, file) else { return };

    assert!(edited.starts_with(split_bom(file).0), "a byte order mark stays");
    assert!(not_utf8(&edited).len() <= not_utf8(file).len(), "no character is cut");
    assert!(old != new || old.is_empty() || edited == file, "the same text changes nothing");
    let (shown, typed) = (as_shown(file), [old, new].concat());
    let is_plain = !old.is_empty() && !new.is_empty() && !typed.contains(['\u{feff}', '\u{fffd}']);
    if is_plain && shown.contains(old) && !typed.contains('\r') && !shown.contains('\r') {
        assert_eq!(as_shown(&edited), shown.replace(old, new), "it does as the model sees it");
    }
    for hunk in diff::hunks(file, &edited) {
        let count = |signs: [char; 2]| hunk.lines.iter().filter(|l| l.starts_with(signs)).count();
        assert_eq!(count([' ', '-']) as u64, hunk.old_lines);
        assert_eq!(count([' ', '+']) as u64, hunk.new_lines);
    }
});

fn not_utf8(bytes: &[u8]) -> Vec<u8> {
    bytes.utf8_chunks().flat_map(|chunk| chunk.invalid()).copied().collect()
}

#[derive(Debug)]
pub struct BackgroundCommand;
