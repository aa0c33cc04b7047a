//! The model asks a question, and the program answers it.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{Answer, BoxError, query};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([Reply::tool(
        "AskUserQuestion",
        json!({ "questions": [{
            "question": "Which licence?", "header": "Licence", "multiSelect": false,
            "options": [
                { "label": "MIT", "description": "Short" },
                { "label": "Apache-2.0", "description": "With a patent grant" },
            ],
        }]}),
    )])
    .await?;
    playground.files.write("README.md", "# A new project\n")?;

    let options = playground.options().on_question(async |questions| {
        questions.iter().for_each(|question| println!("asked: {}", question.question));
        // A person would pick an option with `Answer::choice`, or write their own answer.
        let answers = questions.iter().map(|question| (question, Answer::text("MPL-2.0")));
        Ok(questions.answer(answers)?)
    });
    let done =
        query("Ask me which licence this project should have", options).await?.finish().await?;

    println!("{}", done.text());
    assert!(done.text().contains("MPL"), "the model did not hear the answer");
    Ok(())
}
