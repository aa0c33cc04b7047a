//! `/compact` and `/context`.

use longrein_protocol::{
    AssistantMessage, CompactTrigger, ContextDetail, ContextReport, ContextUsage, Message,
};

use crate::agent::{Agent, Ending, Turn, synthetic};
use crate::wire::{record, timestamp};

/// Returns the turn's result.
pub(crate) async fn compact(
    agent: &mut Agent,
    turn: &mut Turn,
    focus: &str,
) -> Result<String, Ending> {
    let focus = Some(focus).filter(|text| !text.is_empty());
    Ok(match agent.compact(turn, CompactTrigger::Manual, focus).await? {
        Ok(()) => String::new(),
        Err(why) => answer(agent, turn, format!("Error: {why}"), None),
    })
}

/// Returns the turn's result.
pub(crate) async fn show_usage(agent: &Agent, turn: &mut Turn) -> Result<String, Ending> {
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
) -> String {
    let ((uuid, message), session_id) = (synthetic(&text), agent.scope.session.id());
    let timestamp = Some(timestamp());
    let shown = record!(AssistantMessage { uuid, message, session_id, timestamp, context_usage });
    turn.after_init.push(Message::Assistant(Box::new(shown)));
    text
}
