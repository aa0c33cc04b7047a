//! Read and Edit, on files as editors really save them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use longrein_tools::Tool;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::{Desk, assert_has};

const NAME: &str = "my fíle";
const BOM: &[u8] = "\u{feff}".as_bytes();

/// Bytes that no edit here is about.
fn surroundings() -> impl Strategy<Value = Vec<u8>> {
    let text = ["x", " ", "\t", "\n", "\r\n", "\r", "é", "e\u{301}", "“", "'", "\u{feff}"];
    let pieces = text.map(str::as_bytes).into_iter().chain([&b"\xe9"[..], b"\xe2\x80", b"\xff"]);
    vec(select(Vec::from_iter(pieces)), 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn edit_keeps_every_byte_that_it_was_not_asked_to_change(
        (bom, before, after) in (select(vec![&b""[..], BOM]), surroundings(), surroundings()),
        lines in vec((select(&["\n", "\r\n"]), select(&["", "'", "’"]), any::<bool>()), 1..6),
        mode in select(&[0o600, 0o644, 0o755, 0o2750]),
    ) {
        let [mut old, mut new, mut stored, mut wanted] = [const { String::new() }; 4];
        for (at, (ending, quote, changes)) in lines.into_iter().enumerate() {
            let (word, typed) = (if changes { "NÉW" } else { "OLD" }, quote.replace('’', "'"));
            old += &format!("OLD{typed}{at}\n");
            new += &format!("{word}{typed}{at}\n");
            stored += &format!("OLD{quote}{at}{ending}");
            wanted += &format!("{word}{quote}{at}{ending}");
        }
        prop_assume!(old != new);
        let file = |middle: String| [bom, &before, middle.as_bytes(), &after].concat();
        let desk = Desk::new();
        desk.put(NAME, file(stored));
        fs::set_permissions(desk.path(NAME), PermissionsExt::from_mode(mode)).unwrap();

        let edit = json!({ "file_path": NAME, "old_string": old, "new_string": new });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(desk.ok(Tool::Edit, edit));

        prop_assert_eq!(fs::read(desk.path(NAME)).unwrap(), file(wanted));
        prop_assert_eq!(desk.path(NAME).metadata().unwrap().permissions().mode() & 0o7777, mode);
    }
}

#[tokio::test]
async fn text_that_is_not_what_it_seems_is_named() {
    let desk = Desk::new();
    let read = json!({ "file_path": NAME });
    for (saved, cause) in [
        (&b"caf\xe9\n"[..], "not UTF-8"),
        (b"\xff\xfec\0a\0f\0\xe9\0", "UTF-16"),
        ("cafe\u{301}".as_bytes(), "cafe\u{301}"),
    ] {
        desk.put(NAME, saved);
        assert_has(&desk.call(Tool::Read, read.clone()).await.content.text(), cause);
    }
    let edit = json!({ "file_path": NAME, "old_string": "café", "new_string": "thé" });
    assert_has(&desk.refusal(Tool::Edit, edit).await, "accents");
}
