//! The tool through which the model asks the user to choose.

use std::collections::HashSet;
use std::fmt::Write as _;

use futures_util::future::ready;
use longrein_protocol::tool::{Answer, AskUserQuestionInput, Question, read_input};
use longrein_protocol::{JsonObject, PreviewFormat};
use serde_json::{Value, json};

use super::{Access, CallContext, Invalid, Output, Prepared, Simple, has_user};

pub(super) const NAME: &str = "AskUserQuestion";
const DESCRIPTION: &str = "Asks the user up to four multiple-choice questions, and waits for the \
    answers. Use it for a decision that is theirs and that you cannot settle by looking. Put the \
    option that you recommend first. They can always write an answer of their own, so add no \
    \"Other\" option.";

const HTML_PREVIEW: &str = "A sample of this option as an HTML fragment, with inline styles only: \
    no script, style, html or body element.";

/// The fields that only the host may fill in.
const ANSWER_FIELDS: [&str; 3] = ["answers", "annotations", "response"];

pub(super) fn tool(preview: Option<&PreviewFormat>) -> Simple {
    let text = |description| json!({ "type": "string", "description": description });
    let list = |least, fields: Value, required: &[&str]| {
        let items = json!({ "type": "object", "properties": fields, "required": required });
        json!({ "type": "array", "minItems": least, "maxItems": 4, "items": items })
    };
    let mut option =
        json!({ "label": text("A few words."), "description": text("What choosing it means.") });
    match preview {
        Some(PreviewFormat::Html) => option["preview"] = text(HTML_PREVIEW),
        Some(_) => option["preview"] = text("A sample of this option, in Markdown."),
        None => {}
    }
    let question = json!({
        "question": text("The whole question."),
        "header": text("Its topic, in up to 12 characters."),
        "options": list(2, option, &["label", "description"]),
        "multiSelect": { "type": "boolean", "description": "Whether several may be chosen." },
    });
    let questions = list(1, question, &["question", "header", "options", "multiSelect"]);
    Simple::new(NAME, DESCRIPTION, json!({ "questions": questions }), &["questions"], prepare)
        .offered_if(has_user)
        .with_hosts_fields(&ANSWER_FIELDS)
}

fn prepare(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let asked: AskUserQuestionInput = read_input(input)?;
    let is_html = call.scope.session.config.question_preview_format == Some(PreviewFormat::Html);
    if !(1..=4).contains(&asked.questions.len())
        || !are_distinct(asked.questions.iter().map(|question| &question.question))
    {
        return Err("Ask one to four questions, each different.".into());
    }
    for Question { options, .. } in &asked.questions {
        if !(2..=4).contains(&options.len()) || !are_distinct(options.iter().map(|o| &o.label)) {
            return Err("Give each question two to four options, with different labels.".into());
        }
        let mut previews = options.iter().filter_map(|option| option.preview.as_deref());
        if is_html && !previews.all(is_fragment) {
            return Err("A preview must be an HTML fragment, with no script or style.".into());
        }
    }
    Ok(Prepared::new(Access::Interactive, ready(report(&asked, input))))
}

fn are_distinct<'a>(mut texts: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    texts.all(|text| seen.insert(text))
}

/// This only sends the model back to mend its markup. Making it safe is the host's job.
fn is_fragment(html: &str) -> bool {
    let html = html.to_ascii_lowercase();
    !["<script", "<style", "<!doctype", "<html", "<body"].iter().any(|tag| html.contains(tag))
}

fn report(asked: &AskUserQuestionInput, input: &JsonObject) -> Output {
    let mut data = json!({ "questions": asked.questions, "answers": {} });
    for (name, value) in input.iter().filter(|(name, _)| ANSWER_FIELDS.contains(&name.as_str())) {
        data[name] = value.clone();
    }
    if let Some(response) = data["response"].as_str().filter(|text| !text.trim().is_empty()) {
        return Output::text(
            format!("Instead of choosing, the user wrote: {response}"),
            data.clone(),
        );
    }
    let mut text = String::new();
    for Question { question, .. } in &asked.questions {
        let answer = match asked.answers.as_ref().and_then(|answers| answers.get(question)) {
            Some(Answer::One(answer)) => json!(answer).to_string(),
            Some(Answer::Many(answers)) => json!(answers).to_string(),
            _ => "none was given".to_owned(),
        };
        _ = writeln!(text, "Question: {question}\nThe user's answer: {answer}");
        if let Some(notes) = data["annotations"][question]["notes"].as_str() {
            _ = writeln!(text, "Their remarks: {notes}");
        }
    }
    Output::text(text.trim_end(), data)
}
