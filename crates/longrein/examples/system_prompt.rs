//! The system prompt is empty unless you give your own, or ask for the engine's.
//!
//! The model is always the scripted one here, since it can show what it was sent.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, SystemPrompt, query};

const RULE: &str = "Answer in French.";

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([]).await?;

    for (name, prompt, has_rule) in [
        ("none", SystemPrompt::default(), false),
        ("your own", RULE.into(), true),
        ("the preset for coding", SystemPrompt::preset(), false),
        ("the preset and your own", SystemPrompt::preset().append(RULE), true),
    ] {
        let options = playground.scripted_options().system_prompt(prompt);
        query("Hello", options).await?.finish().await?;

        let sent = playground.api.last_request().ok_or("the model was not asked")?.system();
        println!(
            "{name}: {} characters, ending in {:?}",
            sent.len(),
            sent.lines().last().unwrap_or("")
        );
        assert_eq!(sent.contains(RULE), has_rule);
    }
    Ok(())
}
