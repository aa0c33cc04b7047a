use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use longrein_tools::Tool;
use serde_json::{Value, json};

use crate::{Desk, assert_has, run};

fn edit(old: &str, new: &str) -> Value {
    json!({ "file_path": "a", "old_string": old, "new_string": new })
}

fn overwrite() -> Value {
    json!({ "file_path": "a", "content": "new" })
}

#[tokio::test]
async fn write_makes_directories_and_holds_the_exact_bytes() {
    let desk = Desk::new();
    let output = desk.write("x/y/a", "one  \r\ntwo\t\n").await;
    assert_eq!(desk.get("x/y/a"), "one  \r\ntwo\t\n");
    assert_eq!(output["type"], "create");
    assert_eq!(output.get("originalFile"), Some(&Value::Null));
    assert_eq!(desk.path("x/y").read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn write_keeps_one_byte_order_mark() {
    let desk = Desk::new();
    desk.put("a", "\u{feff}old");
    for content in ["new", "\u{feff}new"] {
        desk.write("a", content).await;
        assert_eq!(desk.get("a"), "\u{feff}new");
    }
}

#[tokio::test]
async fn write_keeps_permissions_and_reports_a_patch() {
    let desk = Desk::new();
    desk.put("a", "A\nB\nC\n");
    std::fs::set_permissions(desk.path("a"), PermissionsExt::from_mode(0o751)).unwrap();
    let output = desk.write("a", "A\nnew").await;
    let lines = [" A", "-B", "-C", "+new", "\\ No newline at end of file"];
    let hunk = json!({"oldStart": 1, "oldLines": 3, "newStart": 1, "newLines": 2, "lines": lines});
    assert_eq!(output["structuredPatch"], json!([hunk]));
    assert_eq!(desk.get("a"), "A\nnew");
    assert_eq!(desk.path("a").metadata().unwrap().permissions().mode() & 0o777, 0o751);
}

#[tokio::test]
async fn edit_changes_only_what_it_was_asked_to() {
    let cases: &[(&[u8], &str, &str, &[u8])] = &[
        (b"a\r\nb\r\nc\r\n", "a\nb", "1\n2\n3", b"1\r\n2\r\n3\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", b"A\r\nb\nc\r\nD\n"),
        (b"a\r\nb\n", "b", "b\nc", b"a\r\nb\nc\n"),
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nc", b"a\r\nc\r\n"),
        (b"\xef\xbb\xbfa\r\nb\r\n", "a", "", b"\xef\xbb\xbfb\r\n"),
        (b"caf\xe9 x \xff\n", "x", "y  ", b"caf\xe9 y   \xff\n"),
        (b"ab\nc\n", "b", "", b"a\nc\n"),
        (b"a\n\nb\n", "a\n", "", b"\nb\n"),
        (b"a", "a", "$& $1", b"$& $1"),
        (b"", "", "new", b"new"),
        ("say “hi” ’n".as_bytes(), "say \"hi\"", "say \"bye\"", "say “bye” ’n".as_bytes()),
        ("“a”".as_bytes(), "\"a\"", "\"a\" \"b\"", "“a” “b”".as_bytes()),
        ("f(\"“a”\")".as_bytes(), "f(\"\"a\"\")", "g(\"\"a\"\")", "g(\"“a”\")".as_bytes()),
    ];
    for (before, old, new, after) in cases {
        let desk = Desk::new();
        desk.put("a", before);
        desk.ok(Tool::Edit, edit(old, new)).await;
        let edited = std::fs::read(desk.path("a")).unwrap();
        assert_eq!(edited.escape_ascii().to_string(), after.escape_ascii().to_string());
    }
}

#[tokio::test]
async fn an_edit_that_cannot_apply_is_refused_before_it_runs() {
    let desk = Desk::new();
    assert_has(&desk.refusal(Tool::Edit, edit("x", "y")).await, "does not exist");
    desk.ok(Tool::Edit, edit("", "x\r\nx\n")).await;
    for (old, new, cause) in
        [("z", "y", "not in"), ("x", "y", "2 times"), ("x", "x", "same"), ("", "y", "already")]
    {
        assert_has(&desk.refusal(Tool::Edit, edit(old, new)).await, cause);
    }
    assert!(desk.prepare(Tool::Edit, edit("z", "y")).await.unwrap_err().access.is_some());
    let mut all = edit("x", "y\nz");
    all["replace_all"] = "true".into();
    desk.ok(Tool::Edit, all).await;
    assert_eq!(desk.get("a"), "y\r\nz\r\ny\nz\n");
}

#[tokio::test]
async fn an_edit_of_a_large_file_reports_only_its_hunk() {
    let desk = Desk::new();
    let half = "line\n".repeat(2_000_000);
    desk.put("a", format!("{half}old\n{half}"));
    let output = desk.ok(Tool::Edit, edit("old", "new")).await;
    assert!(desk.get("a") == format!("{half}new\n{half}"));
    assert_eq!(output["originalFile"], Value::Null);
    let hunk = &output["structuredPatch"][0];
    assert_eq!((&hunk["oldStart"], &hunk["oldLines"]), (&json!(1_999_998), &json!(7)));
}

#[tokio::test]
async fn a_file_that_changed_since_it_was_read_is_not_overwritten() {
    let desk = Desk::new();
    desk.put("a", "one 1");
    desk.read("a").await;
    desk.put("a", "one 1");
    let approved_late = desk.prepare(Tool::Write, overwrite()).await.unwrap();
    desk.put("a", "one 2");
    assert_has(&run(approved_late).await.content.text(), "changed since");
    desk.ok(Tool::Edit, edit("one", "two")).await;
    assert_eq!(desk.get("a"), "two 2");
    assert_has(&desk.refusal(Tool::Write, overwrite()).await, "changed since");
    desk.read("a").await;
    desk.write("a", "first").await;
    desk.write("a", "second").await;
}

#[tokio::test]
async fn a_required_read_can_be_seeded_or_replayed() {
    let mut desk = Desk::new();
    desk.put("a", "old");
    let read = desk.call(Tool::Read, json!({ "file_path": "a" })).await;
    desk.workspace.require_read_before_write(true);
    desk.workspace = desk.workspace.for_subagent();
    assert_has(&desk.refusal(Tool::Write, overwrite()).await, "before you change it");
    desk.workspace.mark_read("a".as_ref(), SystemTime::now() - Duration::from_secs(3600));
    assert_has(&desk.refusal(Tool::Write, overwrite()).await, "changed since");
    desk.workspace.replay("Read", &read.output, SystemTime::now());
    desk.ok(Tool::Write, overwrite()).await;
}
