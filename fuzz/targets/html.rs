//! The input is HTML, both as a page that WebFetch got and as the preview of a question's option.

#![no_main]
#![allow(unused, reason = "only a part of each file is used")]

#[path = "../../crates/tools/src/web/html.rs"]
mod html;
#[path = "../../crates/tools/src/limits.rs"]
mod limits;
#[path = "../../crates/tools/src/outcome.rs"]
mod outcome;
#[path = "../../crates/longrein/src/callback/preview.rs"]
mod preview;

use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use serde_json::json;

const ACTIVE: [&str; 11] =
    ["base", "embed", "form", "iframe", "img", "link", "meta", "object", "script", "style", "svg"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !text.contains(['\r', '\u{feff}']) {
        // The comment moves the places where the page is cut into pieces.
        let windows = format!("\u{feff}<!--{:1000}-->{}", "", text.replace('\n', "\r\n"));
        if let [Ok(windows), Ok(clean)] =
            [&*windows, text].map(|page| html::markdown(page.as_bytes()))
        {
            assert_eq!(windows, clean, "how a page is saved or cut changes nothing");
        }
    }

    let mut input = json!({ "questions": [{ "options": [{ "preview": text }] }] });
    preview::sanitise_call("AskUserQuestion", input.as_object_mut().unwrap());
    let preview = input["questions"][0]["options"][0]["preview"].as_str().unwrap();
    let page = html5ever::parse_document(RcDom::default(), Default::default()).one(preview);
    assert_inert(&page.document);
});

/// Judges the tree that a browser would build.
fn assert_inert(node: &Handle) {
    if let NodeData::Element { name, attrs, .. } = &node.data {
        assert!(!ACTIVE.contains(&&*name.local), "no element runs or loads anything");
        for attribute in &*attrs.borrow() {
            let value = attribute.value.to_ascii_lowercase();
            let acts = match &*attribute.name.local {
                "href" => value.trim_ascii().replace(['\t', '\n'], "").starts_with("javascript:"),
                "style" => {
                    ["url(", "image(", "image-set(", "var("].iter().any(|f| value.contains(f))
                }
                other => other.starts_with("on") || other.starts_with("src"),
            };
            assert!(!acts, "no attribute runs or loads anything: {attribute:?}");
        }
    }
    node.children.borrow().iter().for_each(assert_inert);
}

#[derive(Debug)]
pub struct BackgroundCommand;
