//! Showing the model's questions, and reading the answers.

use crossterm::style::Color;
use longrein_protocol::tool::Question;

use super::console::{Console, Left, converse};
use crate::{Answer, BoxError, CallContext, Decision, Questions};

/// Asks each question in turn, and takes the numbers of options or the person's own words. Pass it
/// to [`on_question`](crate::Options::on_question).
///
/// Esc declines to answer, and Ctrl-C also ends the turn.
pub async fn ask(questions: Questions) -> Result<Decision, BoxError> {
    converse(&CallContext::current().cancellation, move |console| {
        let answers = questions.iter().map(|question| Ok((question, put(console, question)?)));
        Ok(questions.answer(answers.collect::<Result<Vec<_>, Left>>()?)?)
    })
    .await
}

fn put(console: &mut Console, question: &Question) -> Result<Answer, Left> {
    console.say("The agent asks")?;
    console.quote(&question.question, Some(Color::Yellow))?;
    for (number, option) in (1..).zip(&question.options) {
        console.quote(&format!("{number}. {}: {}", option.label, option.description), None)?;
        for line in option.preview.iter().flat_map(|preview| preview.lines()) {
            console.quote(&format!("     {line}"), Some(Color::Cyan))?;
        }
    }
    let prompt = if question.multi_select {
        "Numbers, such as 1,2, or your own words:"
    } else {
        "A number, or your own words:"
    };
    loop {
        if let Some(answer) = understand(&console.read(prompt)?, question) {
            return Ok(answer);
        }
    }
}

/// `None` if nothing was typed, or numbers that do not fit the question.
fn understand(typed: &str, question: &Question) -> Option<Answer> {
    let words = typed.split([',', ' ']).filter(|word| !word.is_empty());
    let Ok(mut numbers) = words.map(str::parse).collect::<Result<Vec<usize>, _>>() else {
        return Some(Answer::text(typed));
    };
    numbers.sort_unstable();
    numbers.dedup();
    let label = |number: usize| Some(&question.options.get(number.checked_sub(1)?)?.label);
    let labels = numbers.into_iter().map(label).collect::<Option<Vec<_>>>()?;
    (labels.len() == 1 || (labels.len() > 1 && question.multi_select))
        .then(|| Answer::choices(labels))
}
