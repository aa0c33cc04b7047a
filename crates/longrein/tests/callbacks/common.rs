//! What several of these modules use.

use std::fmt::Debug;
use std::sync::LazyLock;

use longrein::hook::{HookEvent, HookOutput};
use longrein::protocol::SettingSource;
use longrein::{Client, Error, Matcher, Message, Options, Outcome, Prompt, query};
use longrein_testkit::Reply;
use serde_json::json;
use tracing::{Event, Level, Metadata, Subscriber, field, span};

use crate::support::*;

pub(crate) async fn outcome(options: Options) -> Outcome {
    soon(query("go", options).await.unwrap().outcome()).await.unwrap()
}

/// Why a session does not start.
pub(crate) async fn refusal(options: Options) -> Error {
    soon(Client::connect(options)).await.unwrap_err()
}

/// Runs a slash command, and returns its messages.
pub(crate) async fn command(client: &Client, text: &str) -> Vec<Message> {
    collect(client.send(Prompt::command(text)).await.unwrap()).await
}

/// Whether a message holds this text anywhere.
pub(crate) fn shown(messages: &[Message], text: &str) -> bool {
    json!(messages).to_string().contains(text)
}

pub(crate) fn subagent(prompt: &str) -> Reply {
    let input = json!({ "description": "Help", "prompt": prompt, "run_in_background": false });
    Reply::tool("Agent", input)
}

pub(crate) fn create_task() -> Reply {
    Reply::tool("TaskCreate", json!({ "subject": "Paint", "description": "The fence" }))
}

pub(crate) fn with_task_list(options: Options) -> Options {
    options.env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
}

/// Options with a skill, `/greet`, whose shell command makes the file `greeted`.
pub(crate) fn with_skill(scene: &Scene) -> Options {
    let skill = "---\ndescription: Greets\n---\nSay hello kindly. !`touch greeted`";
    scene.write(".claude/skills/greet/SKILL.md", skill).unwrap();
    scene.options().setting_sources([SettingSource::Project]).allowed_tools(["Bash"])
}

/// A question that takes one of two colours.
pub(crate) fn colour_question(preview: &str) -> serde_json::Value {
    json!({
        "question": "Which colour?",
        "header": "Colour",
        "multiSelect": false,
        "options": [
            { "label": "Teal", "description": "Calm", "preview": preview },
            { "label": "Red", "description": "Loud" },
        ],
    })
}

pub(crate) trait Hooked {
    /// Adds a hook that gives this answer to every occurrence.
    fn on<E: HookEvent>(self, answer: fn(&E) -> HookOutput<E>) -> Self;

    /// Adds a hook that notes every occurrence.
    fn noting<E: HookEvent + Clone>(self, log: &Log<E>) -> Self;
}

impl Hooked for Options {
    fn on<E: HookEvent>(self, answer: fn(&E) -> HookOutput<E>) -> Self {
        self.hook(Matcher::any(), async move |event: E| Ok(answer(&event)))
    }

    fn noting<E: HookEvent + Clone>(self, log: &Log<E>) -> Self {
        let log = log.clone();
        self.hook(Matcher::any(), async move |event: E| {
            log.push(event);
            Ok(HookOutput::default())
        })
    }
}

/// The first entry, once there is one.
pub(crate) async fn first<T: Clone>(log: &Log<T>) -> T {
    eventually(std::any::type_name::<T>(), || !log.all().is_empty()).await;
    log.all().remove(0)
}

/// The errors and warnings that any test has logged since this was first used.
pub(crate) static ERRORS: LazyLock<Log<String>> = LazyLock::new(|| {
    let log = Log::new();
    tracing::subscriber::set_global_default(Errors(log.clone())).unwrap();
    // An event that another test first raised during that call was found to have no listener.
    tracing::callsite::rebuild_interest_cache();
    log
});

struct Errors(Log<String>);

impl Subscriber for Errors {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::new();
        event.record(&mut |_: &field::Field, value: &dyn Debug| line += &format!("{value:?} "));
        self.0.push(line);
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
