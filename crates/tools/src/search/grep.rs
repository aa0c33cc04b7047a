//! The Grep tool.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder};
use ignore::WalkBuilder;
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use longrein_protocol::tool::{GrepInput, GrepMode, GrepOutput};

use super::printer::{Printer, Style};
use super::tree::{Findings, Tree};
use super::{ignore_files, invalid};
use crate::outcome::{Failure, Result, fail, record};
use crate::{Guard, Outcome, Workspace, fs, limits};

/// Version control's own directories.
const SKIPPED: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

#[derive(Debug)]
pub(crate) struct Grep {
    pub(crate) tree: Tree,
    input: GrepInput,
    offset: usize,
    limit: usize,
}

impl Grep {
    pub(crate) fn new(workspace: &Workspace, input: GrepInput) -> Result<Self> {
        let offset = input.offset.unwrap_or_default();
        if offset > limits::GREP_OFFSET as u64 {
            fail!("`offset` is at most {}. Narrow the search.", limits::GREP_OFFSET);
        }
        let limit = match input.head_limit {
            None => limits::GREP_DEFAULT_ENTRIES,
            Some(0) => limits::GREP_ENTRIES,
            Some(limit) => limit.min(limits::GREP_ENTRIES as u64) as usize,
        };
        let tree = Tree::new(workspace, input.path.as_deref())?;
        Ok(Self { tree, input, offset: offset as usize, limit })
    }

    pub(crate) async fn run(self, guard: Arc<dyn Guard>) -> Result<Outcome> {
        let (root, input) = (&self.tree.root, &self.input);
        let is_directory = root.resolved.is_dir();
        if !is_directory {
            fs::open(&root.resolved).map_err(Failure::io("search", &root.written))?;
        }
        let (refuse, refusals) = mpsc::channel();
        let walk = self.walk(refuse)?;

        let mode = input.output_mode.clone().unwrap_or_default();
        let shows_lines = mode == GrepMode::Content;
        let only_matching = input.only_matching == Some(true);
        let around = |side: Option<u64>| {
            let lines = side.or(input.context).or(input.context_alias).unwrap_or_default();
            let wanted = shows_lines && !only_matching;
            if wanted { lines.min(limits::GREP_ENTRIES as u64) as usize } else { 0 }
        };
        let (before, after) = (around(input.before_context), around(input.after_context));
        let mut searcher = SearcherBuilder::new();
        searcher
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(limits::GREP_BUFFER))
            .line_number(shows_lines && input.line_numbers != Some(false))
            .multi_line(input.multiline == Some(true))
            .before_context(before)
            .after_context(after);
        let separates = before + after > 0;
        // The first file's separator is not shown.
        let skip = self.offset + usize::from(separates);
        let keep = skip + self.limit;
        let style =
            Style { mode: mode.clone(), labels: is_directory, only_matching, separates, keep };
        // A large pattern takes long to compile.
        let pattern = input.clone();
        let matcher = fs::offload(move || matcher(&pattern)).await?;
        let start = root.resolved.clone();
        fs::offload(move || start.ancestors().try_for_each(ignore_files::check)).await?;
        let printer = Printer::new(matcher, searcher.build(), style);
        let mut found = self.tree.search(walk, guard, keep, printer).await?;
        if let Ok(refusal) = refusals.try_recv() {
            return Err(refusal);
        }
        found.entries = found.entries.saturating_sub(usize::from(separates));

        let mut size = 0;
        let fits = |entry: &String| {
            size += entry.len() + 1;
            size <= limits::GREP_TEXT
        };
        let page = found.take_entries().skip(skip).take(self.limit).take_while(fits).collect();
        Ok(self.report(mode, page, &found))
    }

    /// It stays out of a directory whose ignore files cannot be used, and tells `refuse` why.
    fn walk(&self, refuse: mpsc::Sender<Failure>) -> Result<WalkBuilder> {
        let mut walk = self.tree.walk();
        walk.overrides(self.globs()?).types(self.types()?);
        walk.add_custom_ignore_filename(ignore_files::RIPGREPS).filter_entry(move |entry| {
            if SKIPPED.iter().any(|name| entry.file_name() == *name) {
                return false;
            }
            !entry.file_type().is_some_and(|kind| kind.is_dir())
                || ignore_files::check(entry.path()).map_err(|why| refuse.send(why)).is_ok()
        });
        Ok(walk)
    }

    fn globs(&self) -> Result<Override> {
        let mut globs = OverrideBuilder::new(&self.tree.root.resolved);
        for word in self.input.glob.iter().flat_map(|glob| glob.split_whitespace()) {
            // A comma separates globs, unless it is one of braces.
            for glob in word.split(|c| c == ',' && !word.contains('{')) {
                globs.add(glob).map_err(invalid)?;
            }
        }
        globs.build().map_err(invalid)
    }

    fn types(&self) -> Result<Types> {
        match self.input.file_type.as_deref() {
            None | Some("") => Ok(Types::empty()),
            Some(name) => TypesBuilder::new().add_defaults().select(name).build().map_err(invalid),
        }
    }

    fn report(&self, mode: GrepMode, page: Vec<String>, found: &Findings) -> Outcome {
        let shown = page.len() as u64;
        let next = self.offset + page.len();
        let has_more = next < found.entries;
        let listing = page.join("\n");
        let mut text = match found.entries {
            0 => "No matches.".into(),
            total if page.is_empty() => format!("There are only {total} results."),
            _ => listing.clone(),
        };
        if has_more {
            text += &format!("\n[{shown} of {} results. Go on with offset {next}.]", found.entries);
        }
        let mut output = record!(GrepOutput {
            mode: mode.clone(),
            applied_limit: has_more.then_some(shown),
            applied_offset: self.input.offset.filter(|&offset| offset > 0),
            timed_out: found.timed_out.then_some(true),
        });
        match mode {
            GrepMode::Content => {
                output.content = Some(listing);
                output.num_lines = Some(shown);
                output.total_lines = Some(found.entries as u64);
            }
            GrepMode::Count => {
                text += &format!("\n[In all: {} in {} files.]", found.matches, found.files);
                output.content = Some(listing);
                output.num_files = shown;
                output.num_matches = Some(found.matches);
            }
            _ => {
                output.filenames = page.into_iter().map(PathBuf::from).collect();
                output.num_files = shown;
                output.total_files = Some(found.files);
            }
        }
        Outcome::text(text + &found.caveats(), output)
    }
}

fn matcher(input: &GrepInput) -> Result<RegexMatcher> {
    let spans_lines = input.multiline == Some(true);
    RegexMatcherBuilder::new()
        .case_insensitive(input.ignore_case == Some(true))
        .multi_line(true)
        .dot_matches_new_line(spans_lines)
        // So that `$` matches before CRLF. It also sets a terminator, which the next line replaces.
        .crlf(true)
        .line_terminator((!spans_lines).then_some(b'\n'))
        .build(&input.pattern)
        .map_err(invalid)
}
