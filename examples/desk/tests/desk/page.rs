//! Using the page.

use fantoccini::key::Key;
use longrein_testkit::{Fault, Reply};
use serde_json::json;

use crate::browser::Browser;
use crate::scene::{Scene, Worker, bash, on_cli};
use crate::story;

/// Takes the demo's story through each kind of decision.
async fn tour(scene: &Scene, worker: Worker) {
    let Some(browser) = Browser::start(scene).await else { return };
    story::set_up(&scene.files).unwrap();
    browser.open(&worker.link).await;
    browser.begin(story::PROMPT).await;

    browser.sees(".approval .command", "sh greet.sh").await;
    browser.sees("nav a", "Needs you").await;
    browser.sees("#state .cost", "$0.0").await;
    let first_cost = browser.eval("document.querySelector('#state .cost').textContent").await;
    browser.click(".edit").await;
    browser.fill(".editor textarea", "sh greet.sh Ada | tee edited").await;
    browser.click(".editor .primary").await;

    browser.sees(".approval del", "Hello $name").await;
    browser.sees(".approval ins", "Good to see you").await;
    assert_eq!(scene.read("edited"), "Hello Ada\n");
    assert!(scene.model_heard("tee edited") && !scene.read("greet.sh").contains("Good to see"));
    browser.sees("summary:has(.edited)", "tee edited").await;
    browser.sees(".approve .primary:enabled", "").await;
    browser.sees(".approval h2:focus", "Make this change?").await;
    browser.press(&Key::Tab).await;
    browser.press(&Key::Enter).await;

    browser.sees(".option pre", "usage: greet.sh [NAME]").await;
    assert!(scene.read("greet.sh").contains("Good to see you"));
    browser.click(".answers .primary").await;
    browser.sees("#problem", "needs an answer").await;
    browser.click("input[value=Example]").await;
    browser.click(".answers .primary").await;

    browser.sees(".approval .command", "rm -r drafts").await;
    assert!(
        scene.api.last_request().unwrap().tool_results().pop().unwrap().text.contains("Example")
    );
    browser.click(".deny").await;
    browser.fill(".denial textarea", "I still need them").await;
    browser.page.refresh().await.unwrap();
    browser.click(".deny").await;
    browser.sees(".denial textarea", "I still need them").await;
    browser.click(".denial .primary").await;

    browser.sees("#state", "Done").await;
    assert!(scene.model_heard("I still need them") && scene.files.path("drafts").exists());
    let rulings = "[...document.querySelectorAll('summary .badge')].map((b) => b.textContent)";
    assert_eq!(browser.eval(rulings).await, json!(["Edited", "Approved", "Answered", "Denied"]));
    let last_cost = browser.eval("document.querySelector('#state .cost').textContent").await;
    assert!(last_cost.as_str() > first_cost.as_str(), "{first_cost} then {last_cost}");

    scene.api.on("One more thing", [Reply::text("Gladly.")]);
    browser.fill(".follow-up textarea", "One more thing").await;
    browser.click(".follow-up .primary").await;
    browser.sees("li.reply", "Gladly.").await;
    browser.sees("#state", "Done").await;
    assert_eq!(scene.api.rejections(), [""; 0]);
}

#[tokio::test]
async fn calls_are_edited_approved_answered_and_denied_on_the_embedded_engine() {
    let scene = Scene::new(story::replies()).await;
    tour(&scene, Worker::start(&mut scene.desk()).await).await;
}

#[tokio::test]
async fn calls_are_edited_approved_answered_and_denied_on_the_cli() {
    let scene = Scene::new(story::replies()).await;
    tour(&scene, Worker::start(on_cli(&mut scene.desk())).await).await;
}

#[tokio::test]
async fn markup_stays_text_and_invisible_characters_are_named() {
    const MARKUP: &str = "<img class=planted src=x onerror=\"document.title='run'\"></pre><i>";
    let option = |label: &str| json!({ "label": label, "description": MARKUP, "preview": MARKUP });
    let options = [option(MARKUP), option("Plain")];
    let question =
        json!({ "question": MARKUP, "header": "H", "options": options, "multiSelect": true });
    let command = format!("cat page.html #\u{202e}\u{200b}\u{a0}\u{e0041}\r {MARKUP}");
    let scene = Scene::new([
        Reply::text(MARKUP).and(bash(&command)),
        Reply::tool("AskUserQuestion", json!({ "questions": [question] })),
        Reply::tool(
            "Write",
            json!({ "file_path": "<i>.html", "content": format!("{MARKUP}\r\n") }),
        ),
    ])
    .await;
    let Some(browser) = Browser::start(&scene).await else { return };
    scene.files.write("page.html", MARKUP).unwrap();
    let worker = Worker::start(&mut scene.desk()).await;
    let shows_as_text = async |selector| {
        browser.sees(selector, MARKUP).await;
        assert_eq!(browser.eval("document.querySelectorAll('.planted, i').length").await, 0);
    };
    browser.open(&worker.link).await;
    browser.begin(MARKUP).await;

    for place in [".prompt", "li.reply", ".approval .command"] {
        shows_as_text(place).await;
    }
    browser.sees(".approval .command", "#U+202EU+200BU+00A0U+E0041U+000D <").await;
    browser.click(".approve .primary").await;
    for place in ["legend", ".option b", ".option .quiet", ".option pre"] {
        shows_as_text(place).await;
    }
    browser.click("input[type=checkbox]").await;
    browser.click("input[value=Plain]").await;
    browser.click(".answers .primary").await;
    shows_as_text(".approval ins").await;
    assert!(scene.api.last_request().unwrap().tool_results().pop().unwrap().text.contains("Plain"));
    browser.eval("document.querySelector('details').open = true").await;
    shows_as_text(".output").await;

    // An edit shows what it hides too, and keeps the file's line endings.
    browser.click(".edit").await;
    browser.fill(".editor textarea", "a\u{200b}\nb").await;
    browser.sees(".revealed", "aU+200B").await;
    browser.click(".editor .primary").await;
    browser.sees("#state", "Done").await;
    assert_eq!(scene.read("<i>.html"), "a\u{200b}\r\nb");

    // The policy would stop markup even if the page tried to use it.
    let injected = browser.page.execute("document.body.innerHTML = '<i>'", Vec::new()).await;
    assert!(injected.unwrap_err().to_string().contains("TrustedHTML"));
}

#[tokio::test]
async fn a_reply_shows_as_it_streams_and_can_be_stopped() {
    let scene = Scene::new([Reply::deltas(3, "Thinking aloud").fail_first(1, Fault::Stall)]).await;
    let Some(browser) = Browser::start(&scene).await else { return };
    let worker = Worker::start(&mut scene.desk()).await;
    browser.open(&worker.link).await;
    browser.begin("Go").await;

    browser.sees("#draft", "Thinking aloud").await;
    browser.page.refresh().await.unwrap();
    browser.sees("#draft", "Thinking aloud").await;
    browser.click(".stop button").await;
    browser.sees("#state", "Stopped").await;

    scene.api.on("Continue from where", [Reply::error(400)]);
    browser.click(".follow-up .primary").await;
    browser.sees("#state", "Failed").await;
    browser.sees(".notice", "400").await;
}
