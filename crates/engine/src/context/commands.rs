//! `/compact` and `/context`.

use futures_util::future::BoxFuture;
use longrein_protocol::{
    AssistantMessage, CompactTrigger, ContextDetail, ContextReport, ContextUsage, Message,
    SlashCommand,
};

use crate::agent::{Agent, Ending, Turn, synthetic};
use crate::session::commands::{Command, Invoked};
use crate::wire::{record, timestamp};

pub(crate) struct Compact;

impl Command for Compact {
    fn info(&self) -> SlashCommand {
        record!(SlashCommand {
            name: "compact".to_owned(),
            description: "Replace the conversation with a summary of it".to_owned(),
            argument_hint: Some("[what the summary should keep]".to_owned()),
            builtin: Some(true),
        })
    }

    fn run<'a>(
        &'a self,
        arguments: &'a str,
        agent: &'a mut Agent,
        turn: &'a mut Turn,
    ) -> BoxFuture<'a, Result<Invoked, Ending>> {
        Box::pin(async move {
            let focus = Some(arguments).filter(|text| !text.is_empty());
            Ok(match agent.compact(turn, CompactTrigger::Manual, focus).await? {
                Ok(()) => Invoked::Done(String::new()),
                Err(why) => answer(agent, turn, format!("Error: {why}"), None),
            })
        })
    }
}

pub(crate) struct Context;

impl Command for Context {
    fn info(&self) -> SlashCommand {
        record!(SlashCommand {
            name: "context".to_owned(),
            description: "Show what fills the context window".to_owned(),
            argument_hint: Some(String::new()),
            builtin: Some(true),
        })
    }

    fn run<'a>(
        &'a self,
        _: &'a str,
        agent: &'a mut Agent,
        turn: &'a mut Turn,
    ) -> BoxFuture<'a, Result<Invoked, Ending>> {
        Box::pin(async move {
            let usage = agent.scope.context_usage(ContextDetail::Summary).await?;
            let text = table(&usage);
            let report = record!(ContextReport {
                model: usage.model,
                total_tokens: usage.total_tokens,
                raw_max_tokens: usage.raw_max_tokens,
                percentage: usage.percentage,
                categories: usage.categories,
                memory_files: usage.memory_files,
                mcp_tools: usage.mcp_tools,
            });
            Ok(answer(agent, turn, text, Some(Box::new(report))))
        })
    }
}

fn table(usage: &ContextUsage) -> String {
    let ContextUsage { model, total_tokens, max_tokens, percentage, .. } = usage;
    let rows = usage.categories.iter().map(|row| format!("| {} | {} |\n", row.name, row.tokens));
    format!(
        "## Context Usage\n\n{model}: {total_tokens} of {max_tokens} tokens ({percentage}%)\n\n\
         | Category | Tokens |\n|---|---|\n{}",
        rows.collect::<String>()
    )
}

/// Shows `text` in place of a reply. The model is never sent it.
fn answer(
    agent: &Agent,
    turn: &mut Turn,
    text: String,
    context_usage: Option<Box<ContextReport>>,
) -> Invoked {
    let ((uuid, message), session_id) = (synthetic(&text), agent.scope.session.id());
    let timestamp = Some(timestamp());
    let shown = record!(AssistantMessage { uuid, message, session_id, timestamp, context_usage });
    turn.after_init.push(Message::Assistant(Box::new(shown)));
    Invoked::Done(text)
}
