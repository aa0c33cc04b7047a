//! The model asks a question, and the program answers it.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{Answer, BoxError, query};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([
        Reply::tool(
            "AskUserQuestion",
            json!({ "questions": [{
                "question": "Which licence?", "header": "Licence", "multiSelect": false,
                "options": [
                    { "label": "MIT", "description": "Short" },
                    { "label": "Apache-2.0", "description": "With a patent grant" },
                ],
            }]}),
        ),
        Reply::text("MIT it is."),
    ])
    .await?;
    playground.files.write("README.md", "# A new project\n")?;

    let options = playground.options.clone().on_question(async |questions| {
        questions.iter().for_each(|question| println!("asked: {}", question.question));
        let first_options =
            questions.iter().map(|question| (question, Answer::choice(&question.options[0].label)));
        Ok(questions.answer(first_options)?)
    });
    let done =
        query("Ask me which licence this project should have", options).await?.finish().await?;

    println!("{}", done.text());
    Ok(())
}
