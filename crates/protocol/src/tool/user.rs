//! Findings, proposals and notices for the user.

use std::path::PathBuf;

use crate::Effort;
use crate::macros::{apply, keyword, record};

/// Reports the results of a code review.
#[apply(record)]
pub struct ReportFindingsInput {
    /// How thorough the review was.
    pub level: Option<Effort>,
    /// What it found, worst first.
    pub findings: Vec<Finding>,
}

/// The findings that were reported.
#[apply(record)]
pub struct ReportFindingsOutput {
    /// How many there are.
    pub count: u64,
    /// How thorough the review was.
    pub level: Option<Effort>,
    /// The findings.
    pub findings: Vec<Finding>,
}

/// A defect that a review found.
#[apply(record)]
pub struct Finding {
    /// Its file, relative to the repository.
    pub file: PathBuf,
    /// Its line, counted from 1.
    pub line: Option<u64>,
    /// What is wrong.
    pub summary: String,
    /// The same in a few words.
    pub short_summary: Option<String>,
    /// A case in which it does harm.
    pub failure_scenario: String,
    /// Its kind, such as `correctness`.
    pub category: Option<String>,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// The branch, if the review was asked to name one.
    pub branch: Option<String>,
    /// What a second look made of it.
    pub verdict: Option<Verdict>,
    /// What became of it, once fixes were made.
    pub outcome: Option<FindingOutcome>,
}

/// How much a [`Finding`] matters.
#[apply(keyword)]
pub enum Severity {
    /// The change causes a bug, or worsens one.
    Important = "important",
    /// The bug is older than the change.
    PreExisting = "pre_existing",
    /// It is a small point.
    Nit = "nit",
}

/// How sure a review is of a [`Finding`].
#[apply(keyword)]
pub enum Verdict {
    /// It may be real.
    Plausible = "PLAUSIBLE",
    /// It is real.
    Confirmed = "CONFIRMED",
}

/// What became of a [`Finding`].
#[apply(keyword)]
pub enum FindingOutcome {
    /// It was left as it is.
    Skipped = "skipped",
    /// It was mended.
    Fixed = "fixed",
    /// There was nothing to mend.
    NoChangeNeeded = "no_change_needed",
}

/// Offers skills for the user to save.
#[apply(record)]
pub struct ProposeSkillsInput {
    /// One to three of them.
    pub proposals: Vec<SkillProposal>,
}

/// A new skill, or a change to one.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct SkillProposal {
    /// The skill's name.
    pub name: String,
    /// Which of the two it is.
    pub kind: ProposalKind,
    /// The skill to change.
    pub target: Option<String>,
    /// When the skill is of use.
    pub description: String,
    /// The memory files that suggested it.
    pub evidence: Option<Vec<PathBuf>>,
    /// Changes to its `SKILL.md`, in order.
    pub edits: Option<Vec<SkillEdit>>,
    /// The whole of its `SKILL.md`, in place of edits.
    pub skill_md: Option<String>,
}

/// What a [`SkillProposal`] would do.
#[apply(keyword)]
pub enum ProposalKind {
    /// Add a skill.
    New = "new",
    /// Change a skill.
    Improvement = "improvement",
}

/// One replacement in a `SKILL.md`.
#[apply(record)]
pub struct SkillEdit {
    /// Text that occurs there once.
    pub old_string: String,
    /// What takes its place.
    pub new_string: String,
}

/// Skills that were offered.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ProposeSkillsOutput {
    /// How many the user was shown.
    pub proposal_count: u64,
}

/// Puts forward a goal to work towards until it is met.
#[apply(record)]
pub struct ProposeGoalInput {
    /// What must be true at the end.
    pub condition: String,
    /// Asks the user first. The default is true.
    pub ask_user: Option<bool>,
}

/// A goal that was put forward.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ProposeGoalOutput {
    /// What must be true at the end.
    pub condition: String,
    /// If false, it was set without asking.
    pub ask_user: bool,
}

/// Sends the user a notification.
#[apply(record)]
pub struct PushNotificationInput {
    /// Its text.
    pub message: String,
    /// `proactive`, when present.
    pub status: Option<String>,
}

/// What became of a notification.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct PushNotificationOutput {
    /// Its text.
    pub message: String,
    /// It went to the user's phone.
    pub push_sent: Option<bool>,
    /// It was shown on this machine.
    pub local_sent: Option<bool>,
    /// Why it was held back.
    pub disabled_reason: Option<PushDisabled>,
    /// When it was sent, in ISO 8601.
    pub sent_at: Option<String>,
}

/// Why a notification was held back.
#[apply(keyword)]
pub enum PushDisabled {
    /// Notifications are switched off.
    ConfigOff = "config_off",
    /// The user is watching already.
    UserPresent = "user_present",
    /// There is no way to deliver it.
    NoTransport = "no_transport",
}

/// Asks a new user what their job is.
#[apply(record)]
pub struct ShowOnboardingRolePickerInput {}

/// A new user's reply.
#[apply(record)]
pub struct ShowOnboardingRolePickerOutput {
    /// The job that they picked.
    pub role: Option<String>,
    /// They picked none.
    pub dismissed: Option<bool>,
}

/// Offers to connect the user's browser.
#[apply(record)]
pub struct OfferChromeSetupInput {
    /// What the browser is needed for.
    pub reason: Option<String>,
}

/// What came of offering to connect the browser.
#[apply(record)]
pub struct OfferChromeSetupOutput {
    /// The user's response.
    pub outcome: ChromeSetup,
}

/// A response to the offer to connect the browser.
#[apply(keyword)]
pub enum ChromeSetup {
    /// The user has not tried.
    NoAttemptYet = "no_attempt_yet",
    /// The user declined.
    NotNow = "not_now",
    /// The browser is connected.
    Connected = "connected",
}
