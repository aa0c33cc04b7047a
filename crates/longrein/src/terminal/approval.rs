//! Showing a tool call, and asking whether it may run.

use std::path::Path;
use std::time::Duration;

use crossterm::style::Color;
use longrein_protocol::{PermissionBehavior, PermissionUpdate, RulesUpdate};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::console::{Console, Left, converse};
use crate::{Approval, BoxError, Decision, Destination, ToolInput};

/// A larger file that is about to be overwritten is not compared.
const LARGEST_COMPARED: u64 = 1 << 20;
/// After this long, a diff is finished coarsely.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// Shows a tool call whole, a change to a file as a diff, and asks whether it may run. Pass it to
/// [`can_use_tool`](crate::Options::can_use_tool).
///
/// "Always" saves the rules that it shows to the project's local settings. Esc denies, and Ctrl-C
/// also ends the turn. Questions go to [`ask`](super::ask).
pub async fn approve(request: Approval) -> Result<Decision, BoxError> {
    if let Some(questions) = request.questions() {
        return super::ask(questions).await;
    }
    let cancellation = request.cancellation().clone();
    converse(&cancellation, move |console| {
        show_call(console, &request)?;
        decide(console, &request)
    })
    .await
}

fn show_call(console: &mut Console, request: &Approval) -> Result<(), Left> {
    let who = if request.agent_id.is_some() { "A subagent" } else { "The agent" };
    console.say(&format!("{who} wants to use {}", request.tool_name.escape_default()))?;
    let input = request.input();
    // The main arguments come last, next to the prompt.
    let main: &[&str] = match input {
        ToolInput::Bash(_) => &["command"],
        ToolInput::Edit(_) => &["old_string", "new_string"],
        ToolInput::Write(_) => &["content"],
        _ => &[],
    };
    for (name, value) in request.input.iter().filter(|(name, _)| !main.contains(&name.as_str())) {
        let line = match value {
            Value::String(text) => format!("{name}: {text}"),
            value => format!("{name}: {value:#}"),
        };
        console.quote(&line, None)?;
    }
    if let Some(reason) = &request.decision_reason {
        console.say("It needs approval because")?;
        console.quote(reason, None)?;
    }
    match input {
        ToolInput::Bash(bash) => {
            console.say("The command")?;
            console.quote(&bash.command, Some(Color::Yellow))
        }
        ToolInput::Edit(edit) => {
            show_diff(console, "The change", &edit.old_string, &edit.new_string)
        }
        ToolInput::Write(write) => {
            let old = small_text_file(&write.file_path).unwrap_or_default();
            show_diff(console, "The whole file", &old, &write.content)
        }
        _ => Ok(()),
    }
}

/// Unchanged lines are all shown, since the engine's file may be on another machine than `old`.
fn show_diff(console: &mut Console, heading: &str, old: &str, new: &str) -> Result<(), Left> {
    console.say(heading)?;
    // `diff_lines` would also break at a lone carriage return, where a shell does not.
    let [old, new] = [old, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
    diff.iter_all_changes().try_for_each(|change| {
        let color = match change.tag() {
            ChangeTag::Delete => Some(Color::Red),
            ChangeTag::Insert => Some(Color::Green),
            ChangeTag::Equal => None,
        };
        console.quote(&format!("{}{}", change.tag(), change.value()), color)
    })
}

fn small_text_file(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_COMPARED)?;
    std::fs::read_to_string(path).ok()
}

fn decide(console: &mut Console, request: &Approval) -> Result<Decision, Left> {
    let rules = request.always_rules();
    if !rules.is_empty() {
        console.say("\"Always\" saves to .claude/settings.local.json")?;
        rules.iter().try_for_each(|rule| console.quote(&rule.to_string(), None))?;
    }
    // Whoever holds Enter to get through the pages must not approve by that.
    let default =
        if request.default_to_no == Some(true) || console.has_paged() { "no" } else { "yes" };
    let always = if rules.is_empty() { "" } else { ", a(lways)" };
    loop {
        let typed = console.read(&format!("Allow? y(es), n(o){always} [{default}]:"))?;
        match if typed.is_empty() { default } else { &typed }.to_lowercase().as_str() {
            "y" | "yes" => return Ok(request.allow()),
            "n" | "no" => return Err(Left::Declined),
            "a" | "always" if !rules.is_empty() => {
                // A session that does not load the local settings would otherwise ask again.
                let now = RulesUpdate::new(PermissionBehavior::Allow, rules, Destination::Session);
                let saved = request.allow_always(Destination::LocalSettings);
                return Ok(saved.and_update([PermissionUpdate::AddRules(now)]));
            }
            _ => {}
        }
    }
}
