use longrein_settings::Document;
use serde_json::json;

use crate::tree::Tree;

fn read(text: impl AsRef<[u8]>) -> Document {
    Document::read(&Tree::with("a.md", text).path("a.md")).unwrap().unwrap()
}

#[test]
fn values_are_yaml_or_else_text() {
    let text = "---\n# note\ndescription: Use when: asked\ntools:\n- Read\n- Grep\nmaxTurns: 3\n\
                'name': no\nwhen_to_use: >\n  one\n  two\nargument-hint: [a] [b]\n---\n\nBody";
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    for document in [read(text), read(windows), read(text.replace('\n', "\r"))] {
        let values = Vec::from_iter(document.keys().map(|key| (key, document.get(key).unwrap())));
        let expected = [
            ("description", json!("Use when: asked")),
            ("tools", json!(["Read", "Grep"])),
            ("maxTurns", json!(3)),
            ("name", json!("no")),
            ("when_to_use", json!("one two\n")),
            ("argument-hint", json!("[a] [b]")),
        ];
        assert_eq!(values, expected);
        assert_eq!(document.body(), "Body");
    }
}

#[test]
fn text_over_two_lines_has_no_carriage_return() {
    assert_eq!(read("---\r\ntools: a: b\r\nc\r\n---\r\n").get("tools").unwrap(), "a: b\nc");
}

#[test]
fn without_two_fences_it_is_all_body() {
    for text in ["", "Just text", "---\nname: a\n", "\n---\nname: a\n---\n"] {
        let document = read(text);
        assert_eq!((document.keys().count(), document.body()), (0, text));
    }
}

#[test]
fn debug_hides_values() {
    assert!(!format!("{:?}", read("---\ntoken: hunter2\n---\n")).contains("hunter2"));
}
