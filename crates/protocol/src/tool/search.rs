//! Finding files and text.

use std::path::PathBuf;

use crate::macros::{apply, keyword, record};

/// Finds files by name.
#[apply(record)]
pub struct GlobInput {
    /// The glob, such as `**/*.rs`.
    pub pattern: String,
    /// Where to look. The default is the working directory.
    pub path: Option<PathBuf>,
}

/// The files that matched a glob.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct GlobOutput {
    /// How long the search took.
    pub duration_ms: u64,
    /// The length of `filenames`.
    pub num_files: u64,
    /// The files.
    pub filenames: Vec<PathBuf>,
    /// Some were left out.
    pub truncated: bool,
    /// How many matched, listed or not.
    pub total_matches: Option<u64>,
    /// If false, `total_matches` is only a lower bound.
    pub count_is_complete: Option<bool>,
    /// The search was stopped early.
    pub timed_out: Option<bool>,
    /// A new message is what stopped it.
    pub stopped_by_message: Option<bool>,
}

/// Searches inside files.
#[apply(record)]
pub struct GrepInput {
    /// The regular expression, in ripgrep's syntax.
    pub pattern: String,
    /// The file or directory. The default is the working directory.
    pub path: Option<PathBuf>,
    /// Searches only files whose names match.
    pub glob: Option<String>,
    /// What to report.
    pub output_mode: Option<GrepMode>,
    /// Lines to show before each match.
    #[serde(rename = "-B")]
    pub before_context: Option<u64>,
    /// Lines to show after each match.
    #[serde(rename = "-A")]
    pub after_context: Option<u64>,
    /// Another way to give `context`.
    #[serde(rename = "-C")]
    pub context_alias: Option<u64>,
    /// Lines to show on both sides of each match.
    pub context: Option<u64>,
    /// Numbers the lines. The default is true.
    #[serde(rename = "-n")]
    pub line_numbers: Option<bool>,
    /// Matches upper and lower case alike.
    #[serde(rename = "-i")]
    pub ignore_case: Option<bool>,
    /// Shows the matches without the rest of their lines.
    #[serde(rename = "-o")]
    pub only_matching: Option<bool>,
    /// Searches only one of ripgrep's file types, such as `rust`.
    #[serde(rename = "type")]
    pub file_type: Option<String>,
    /// The most entries to report.
    pub head_limit: Option<u64>,
    /// Entries to skip first.
    pub offset: Option<u64>,
    /// Lets a match span lines.
    pub multiline: Option<bool>,
}

/// What a search reports.
#[apply(keyword)]
pub enum GrepMode {
    /// The names of the files that match.
    FilesWithMatches = "files_with_matches",
    /// The matching lines.
    Content = "content",
    /// The number of matches in each file.
    Count = "count",
}

/// What a search found.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct GrepOutput {
    /// What is reported.
    pub mode: Option<GrepMode>,
    /// How many files are reported.
    pub num_files: u64,
    /// The files, when names were asked for.
    pub filenames: Vec<PathBuf>,
    /// The lines or counts, when those were asked for.
    pub content: Option<String>,
    /// How many lines `content` has.
    pub num_lines: Option<u64>,
    /// The sum of the counts.
    pub num_matches: Option<u64>,
    /// How many files matched, reported or not.
    pub total_files: Option<u64>,
    /// How many lines there were, reported or not.
    pub total_lines: Option<u64>,
    /// The limit that cut the report short.
    pub applied_limit: Option<u64>,
    /// How many entries were skipped.
    pub applied_offset: Option<u64>,
    /// The search was stopped early.
    pub timed_out: Option<bool>,
    /// A new message is what stopped it.
    pub stopped_by_message: Option<bool>,
}
