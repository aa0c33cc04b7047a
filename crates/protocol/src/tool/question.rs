//! Questions for the user.

use std::collections::BTreeMap;

use crate::macros::{apply, keyword, record, union};

/// Asks the user to choose.
#[apply(record)]
pub struct AskUserQuestionInput {
    /// One to four questions.
    pub questions: Vec<Question>,
    /// The answers by question text, which the host adds when it approves the call.
    pub answers: Option<BTreeMap<String, Answer>>,
    /// More about those answers, by question text.
    pub annotations: Option<BTreeMap<String, AnswerAnnotation>>,
    /// Not for showing to the user.
    pub metadata: Option<QuestionMetadata>,
}

/// A question with a few answers to choose from.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    /// Its full text, which is also the key of its answer.
    pub question: String,
    /// A label of a word or two.
    pub header: String,
    /// Two to four choices.
    pub options: Vec<QuestionOption>,
    /// More than one may be chosen.
    #[serde(default)]
    pub multi_select: bool,
}

/// One choice.
#[apply(record)]
pub struct QuestionOption {
    /// Its name, which is also the answer that picks it.
    pub label: String,
    /// What choosing it means.
    pub description: String,
    /// A sample in Markdown or HTML. The model wrote it, so do not trust it as markup.
    pub preview: Option<String>,
}

/// The answer to one [`Question`].
#[apply(union)]
#[serde(untagged)]
pub enum Answer {
    /// A label, labels joined by `", "`, or the user's own words.
    One(String),
    /// Several labels.
    Many(Vec<String>),
}

/// What came with an answer.
#[apply(record)]
pub struct AnswerAnnotation {
    /// The preview of the chosen option.
    pub preview: Option<String>,
    /// The user's remarks.
    pub notes: Option<String>,
    /// Why there is no answer.
    pub unanswered: Option<Unanswered>,
}

/// Why a question has no answer.
#[apply(keyword)]
pub enum Unanswered {
    /// The user passed over it.
    Skipped = "skipped",
    /// The user sent a message instead.
    RepliedInChat = "replied_in_chat",
    /// The user closed the questions.
    Dismissed = "dismissed",
}

/// Facts about a set of questions, for analytics.
#[apply(record)]
pub struct QuestionMetadata {
    /// What led to them, such as a command's name.
    pub source: Option<String>,
}

/// What the user chose.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct AskUserQuestionOutput {
    /// What was asked.
    pub questions: Vec<Question>,
    /// The answers, by question text.
    pub answers: BTreeMap<String, Answer>,
    /// What the user wrote in place of answers.
    pub response: Option<String>,
    /// More about the answers, by question text.
    pub annotations: Option<BTreeMap<String, AnswerAnnotation>>,
    /// The user was away for this long, and the questions closed by themselves.
    pub afk_timeout_ms: Option<u64>,
}

/// A question is named by its text.
impl AsRef<str> for Question {
    fn as_ref(&self) -> &str {
        &self.question
    }
}
