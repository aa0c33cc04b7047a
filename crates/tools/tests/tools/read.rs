use longrein_protocol::ContentBlock;
use longrein_tools::{Access, Tool, limits};
use serde_json::json;

use crate::{Desk, assert_has, data, run};

#[tokio::test]
async fn text_is_the_same_however_it_was_saved() {
    let desk = Desk::new();
    for saved in ["one\ntwö\n", "\u{feff}one\r\ntwö\r\n"] {
        desk.put("a", saved);
        let outcome = desk.call(Tool::Read, json!({ "file_path": "a" })).await;
        assert_eq!(outcome.content.text(), "1\tone\n2\ttwö\n3\t");
        let file = json!({
            "filePath": desk.path("a"), "content": "one\ntwö\n",
            "numLines": 3, "startLine": 1, "totalLines": 3,
        });
        assert_eq!(data(&outcome), json!({ "type": "text", "file": file }));
        for (offset, content, lines) in [("2", "twö", 1), ("3", "", 1), ("9", "", 0)] {
            let input = json!({ "file_path": "a", "offset": offset, "limit": 1 });
            let file = &desk.ok(Tool::Read, input).await["file"];
            assert_eq!((&file["content"], &file["numLines"]), (&json!(content), &json!(lines)));
        }
    }
    desk.put("empty", "");
    assert_eq!(desk.read("empty").await["file"]["numLines"], 1);
}

#[tokio::test]
async fn a_large_file_is_cut_or_needs_a_window() {
    let desk = Desk::new();
    desk.put("medium", "a line of filler\n".repeat(12_000));
    let file = &desk.read("medium").await["file"];
    assert_eq!(file["truncatedByTokenCap"], true);
    assert_eq!(file["numLines"], limits::READ_TEXT / 17);

    desk.put("large", "a line of filler\n".repeat(40_000));
    assert_has(&desk.error(Tool::Read, json!({ "file_path": "large" })).await, "offset");
    let input = json!({ "file_path": "large", "offset": 30_000, "limit": 2 });
    let file = &desk.ok(Tool::Read, input).await["file"];
    assert_eq!(file["content"], "a line of filler\na line of filler");
    assert_eq!(file["totalLines"], 40_001);
}

#[tokio::test]
async fn what_is_not_a_text_file_gets_a_clear_error() {
    let desk = Desk::new();
    desk.stdout("mkfifo fifo; mkdir directory").await;
    std::fs::File::create(desk.path("huge")).unwrap().set_len(10 << 30).unwrap();
    desk.put("fake.png", "text");
    desk.put("fake.pdf", "text");
    for (name, cause) in [
        ("fifo", "not a regular file"),
        ("/dev/zero", "not a regular file"),
        ("directory", "directory"),
        ("missing", "does not exist"),
        ("huge", "binary"),
        ("fake.png", "image"),
        ("fake.pdf", "not a PDF"),
    ] {
        assert_has(&desk.error(Tool::Read, json!({ "file_path": name, "limit": 1 })).await, cause);
    }
    for (name, cause) in [("fifo", "not a regular file"), ("huge", "limit")] {
        let input = json!({ "file_path": name, "content": "" });
        assert_has(&desk.refusal(Tool::Write, input).await, cause);
    }
}

#[tokio::test]
async fn images_are_typed_by_content_and_scaled_to_fit() {
    let desk = Desk::new();
    for (width, shown) in [(40, 40), (4000, limits::IMAGE_SIDE)] {
        let image = image::RgbImage::new(width, 10);
        image.save_with_format(desk.path("a.JPG"), image::ImageFormat::Png).unwrap();
        let outcome = desk.call(Tool::Read, json!({ "file_path": "a.JPG" })).await;
        assert!(matches!(outcome.content.blocks(), [ContentBlock::Image(_)]));
        let file = &data(&outcome)["file"];
        assert_eq!(file["type"], "image/png");
        assert_eq!(file["dimensions"]["displayWidth"], shown);
    }
}

const PDF: &str = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n\
    2 0 obj<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>>endobj\n\
    3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\n\
    4 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>\n";

#[tokio::test]
async fn a_pdf_is_sent_whole() {
    let desk = Desk::new();
    desk.put("a.pdf", PDF);
    let outcome = desk.call(Tool::Read, json!({ "file_path": "a.pdf" })).await;
    assert_eq!(outcome.content.blocks(), [ContentBlock::pdf(PDF)]);
}

#[tokio::test]
async fn pages_of_a_pdf_are_rendered() {
    let is_installed = std::process::Command::new("pdftoppm").arg("-v").output().is_ok();
    if !longrein_testkit::needs("pdftoppm", is_installed).unwrap() {
        return;
    }
    let desk = Desk::new();
    desk.put("a.pdf", PDF);
    let outcome = desk.call(Tool::Read, json!({ "file_path": "a.pdf", "pages": "2-5" })).await;
    assert!(matches!(outcome.content.blocks(), [ContentBlock::Image(_)]), "{outcome:?}");
    let input = json!({ "file_path": "a.pdf", "pages": "3" });
    assert_has(&desk.error(Tool::Read, input).await, "no such pages");
}

#[tokio::test]
async fn a_link_is_reported_with_its_target_even_if_that_is_missing() {
    let desk = Desk::new();
    desk.link("link", "../elsewhere/new");
    let call = desk.prepare(Tool::Read, json!({ "file_path": "x/../link" })).await.unwrap();
    let Access::Read(target) = call.access() else { panic!("{call:?}") };
    assert_eq!(target.written, desk.path("link"));
    assert_eq!(target.resolved, desk.path("").with_file_name("elsewhere").join("new"));
    assert!(matches!(call.access(), Access::Read(_)));
}

#[tokio::test]
async fn a_link_swapped_in_after_the_check_is_not_followed() {
    for (tool, input) in [
        (Tool::Read, json!({ "file_path": "d/a" })),
        (Tool::Grep, json!({ "pattern": "SECRET", "path": "d/a", "output_mode": "content" })),
        (Tool::Write, json!({ "file_path": "d/a", "content": "x" })),
        (Tool::Edit, json!({ "file_path": "d/a", "old_string": "E", "new_string": "x" })),
    ] {
        for swap in ["rm -r d; ln -s ../outside d", "ln -sf ../../outside/a d/a"] {
            let desk = Desk::new();
            desk.put("d/a", "E");
            desk.put("../outside/a", "SECRET");
            let call = desk.prepare(tool, input.clone()).await.unwrap();
            desk.stdout(swap).await;
            assert_has(&run(call).await.content.text(), "after it was checked");
            assert_eq!(desk.get("../outside/a"), "SECRET");
        }
    }
}
