//! Small transcripts in Claude Code's format.

use std::path::Path;

use longrein_protocol::SessionId;
use longrein_sessions::{Entry, ListOptions, MessageOptions, Part, Sessions};
use serde_json::{Value, json};

pub(crate) const CWD: &str = "/projects/demo";

/// An entry with the id `uuid`. An empty `parent` makes it a root.
pub(crate) fn link(uuid: &str, parent: &str, fields: Value) -> Entry {
    let mut entry = json!({
        "parentUuid": (!parent.is_empty()).then_some(parent), "isSidechain": false, "uuid": uuid,
        "timestamp": "2027-01-01T00:00:00.000Z", "cwd": CWD,
    });
    entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Entry::new(&entry).unwrap()
}

pub(crate) fn user(uuid: &str, parent: &str, content: impl Into<Value>) -> Entry {
    let message = json!({ "role": "user", "content": content.into() });
    link(uuid, parent, json!({ "type": "user", "message": message }))
}

fn block(uuid: &str, parent: &str, reply: &str, block: Value) -> Entry {
    let message = json!({ "id": reply, "role": "assistant", "content": [block] });
    link(uuid, parent, json!({ "type": "assistant", "message": message }))
}

pub(crate) fn answer(uuid: &str, parent: &str, text: &str) -> Entry {
    block(uuid, parent, uuid, json!({ "type": "text", "text": text }))
}

/// A call whose tool-use id is `uuid` too, as one block of `reply`.
pub(crate) fn call(uuid: &str, parent: &str, reply: &str) -> Entry {
    block(
        uuid,
        parent,
        reply,
        json!({ "type": "tool_use", "id": uuid, "name": "Bash", "input": {} }),
    )
}

pub(crate) fn result(uuid: &str, call: &str) -> Entry {
    user(uuid, call, json!([{ "type": "tool_result", "tool_use_id": call, "content": "ok" }]))
}

pub(crate) fn deferral(uuid: &str, call: &str) -> Entry {
    let attachment = json!({
        "type": "hook_deferred_tool", "toolUseID": call, "toolName": "Bash", "toolInput": {},
    });
    link(uuid, call, json!({ "type": "attachment", "attachment": attachment }))
}

/// `count` prompts and answers, with the ids `u0`, `a0`, `u1` and so on.
pub(crate) fn turns(count: usize) -> Vec<Entry> {
    let turn = |n: usize| {
        let parent = n.checked_sub(1).map(|n| format!("a{n}")).unwrap_or_default();
        let (prompt, reply) = (format!("u{n}"), format!("a{n}"));
        [user(&prompt, &parent, format!("question {n}")), answer(&reply, &prompt, "answer")]
    };
    (0..count).flat_map(turn).collect()
}

pub(crate) async fn stored(sessions: &Sessions, entries: Vec<Entry>) -> SessionId {
    stored_in(sessions, Path::new(CWD), entries).await
}

pub(crate) async fn stored_in(sessions: &Sessions, cwd: &Path, entries: Vec<Entry>) -> SessionId {
    let writer = sessions.create(SessionId::random(), cwd).await.unwrap();
    writer.append(&Part::MAIN, entries);
    writer.close().await.unwrap();
    writer.session_id().clone()
}

pub(crate) async fn extend(sessions: &Sessions, id: &SessionId, entries: Vec<Entry>) {
    let writer = sessions.open(id).await.unwrap();
    writer.append(&Part::MAIN, entries);
    writer.close().await.unwrap();
}

/// The ids of the session's messages, with spaces between.
pub(crate) async fn ids(sessions: &Sessions, id: &SessionId) -> String {
    let messages = sessions.messages(id, MessageOptions::new()).await.unwrap().messages;
    messages.iter().map(|message| message.uuid.as_str()).collect::<Vec<_>>().join(" ")
}

pub(crate) async fn texts(sessions: &Sessions, id: &SessionId) -> Vec<String> {
    let messages = sessions.messages(id, MessageOptions::new()).await.unwrap().messages;
    messages.iter().map(|message| message.text()).collect()
}

pub(crate) async fn listed(sessions: &Sessions, options: ListOptions) -> Vec<SessionId> {
    sessions.list(options).await.unwrap().into_iter().map(|info| info.session_id).collect()
}

pub(crate) fn note(number: usize) -> Entry {
    Entry::new(&json!({ "type": "note", "number": number })).unwrap()
}
