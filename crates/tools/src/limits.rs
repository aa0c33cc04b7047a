//! Every limit that the tools keep. Sizes are in bytes.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// File work up to this size runs in place, which costs less than a change of thread.
pub const INLINE_WORK: usize = 64 * KIB;
/// The most symbolic links to follow towards a file that does not exist yet.
pub const SYMLINK_HOPS: usize = 40;

/// The largest text file that Read takes without `offset`, `limit` or `allow_large`.
pub const READ_WHOLE_FILE: usize = 256 * KIB;
/// The most text that one Read returns.
pub const READ_TEXT: usize = 100 * KIB;
/// The most text that one Read returns with `allow_large`.
pub const READ_LARGE_TEXT: usize = MIB;
/// How far into a file Read looks for lines.
pub const READ_SCAN: usize = 512 * MIB;
/// A file is binary if it has a zero byte this near its start.
pub const BINARY_PROBE: usize = 8 * KIB;

/// The largest image file.
pub const IMAGE_FILE: usize = 32 * MIB;
/// The most memory that decoding an image may take.
pub const IMAGE_DECODED: usize = 256 * MIB;
/// The largest image sent to the model. In Base64 this is the API's 5 MB.
pub const IMAGE_SENT: usize = 3_750_000;
/// The longest side, in pixels, that the API takes in a request with many images.
pub const IMAGE_SIDE: u32 = 2000;
/// The largest PDF. In Base64 it leaves room in the API's 32 MB request.
pub const PDF_FILE: usize = 20 * MIB;
/// The most pages of a PDF to render in one Read.
pub const PDF_PAGES: u32 = 20;
/// How long rendering them may take.
pub const PDF_RENDER_TIME: Duration = Duration::from_secs(60);
/// The largest notebook.
pub const NOTEBOOK_FILE: usize = 64 * MIB;
/// The most text shown of one output of a notebook cell.
pub const NOTEBOOK_OUTPUT: usize = 10 * KIB;
/// The longest id, type or language shown of a notebook cell.
pub const NOTEBOOK_LABEL: usize = 256;
/// The widest indentation that a change to a notebook keeps.
pub const NOTEBOOK_INDENT: usize = 8;
/// The most images shown in one Read of a notebook.
pub const NOTEBOOK_IMAGES: usize = 10;

/// The largest file that Edit and Write take, before or after the change.
pub const CHANGED_FILE: usize = 256 * MIB;
/// The most matches that one Edit replaces.
pub const EDIT_MATCHES: usize = 1_000_000;
/// The largest former text, or changed stretch, that a structured output repeats.
pub const REPORTED_TEXT: usize = MIB;
/// After this long, a diff settles for a correct but longer answer.
pub const DIFF_TIME: Duration = Duration::from_millis(200);

/// The most files that Glob lists.
pub const GLOB_FILES: usize = 200;
/// How many entries Grep reports when `head_limit` is not given.
pub const GREP_DEFAULT_ENTRIES: usize = 250;
/// The most entries that Grep reports.
pub const GREP_ENTRIES: usize = 10_000;
/// The largest `offset` of Grep.
pub const GREP_OFFSET: usize = 100_000;
/// The most text that Grep reports.
pub const GREP_TEXT: usize = 50 * KIB;
/// The most that Grep shows of one line.
pub const GREP_LINE: usize = 500;
/// The longest line that Grep searches, and the largest file with `multiline`.
pub const GREP_BUFFER: usize = 64 * MIB;
/// The largest `.gitignore`, or file of its kind, that Grep reads.
pub const IGNORE_FILE: usize = 256 * KIB;
/// The most threads that one search uses.
pub const SEARCH_THREADS: usize = 12;
/// How long Glob and Grep search before they report what they have.
pub const SEARCH_TIME: Duration = Duration::from_secs(30);

/// The longest command.
pub const COMMAND: usize = 512 * KIB;
/// The longest piece of a command in one argument. Linux takes 128 KiB.
pub const COMMAND_PIECE: usize = 100 * KIB;
/// How long a command is waited for when `timeout` is not given.
pub const COMMAND_DEFAULT_TIME: Duration = Duration::from_secs(120);
/// The longest `timeout` of a command.
pub const COMMAND_TIME: Duration = Duration::from_secs(600);
/// The most output of a command that is held in memory and shown. More goes to a file.
pub const COMMAND_OUTPUT: usize = 30_000;
/// The most output of a command that is kept on disk. A command that prints more is ended.
pub const COMMAND_OUTPUT_FILE: usize = 64 * MIB;
/// How long output is awaited from processes that outlive their command.
pub const COMMAND_DRAIN_TIME: Duration = Duration::from_millis(250);
/// The longest line from a background command. A longer one comes in pieces.
pub const BACKGROUND_LINE: usize = 16 * KIB;
/// How long the sandbox has to pass its start-up check.
pub const SANDBOX_CHECK_TIME: Duration = Duration::from_secs(10);

/// The longest URL.
pub const FETCH_URL: usize = 8 * KIB;
/// The most redirects to follow.
pub const FETCH_REDIRECTS: usize = 10;
/// The most to download of one page.
pub const FETCH_BODY: usize = 5 * MIB;
/// The deepest nesting of HTML elements that is turned into Markdown.
pub const FETCH_HTML_DEPTH: usize = 200;
/// The most memory that the parser may spend on repeating formatting tags that were left open.
pub const FETCH_HTML_REPEATS: usize = 256 * MIB;
/// The most table cells of a page, with each row as wide as the widest.
pub const FETCH_TABLE_CELLS: usize = 10_000_000;
/// How long parsing a page may take.
pub const FETCH_PARSE_TIME: Duration = Duration::from_secs(3);
/// The most Markdown of a page's quotes, lists, code and tables, counted again at each level.
pub const FETCH_MARKDOWN: usize = 64 * MIB;
/// How long turning a parsed page into Markdown may take.
pub const FETCH_MARKDOWN_TIME: Duration = Duration::from_secs(10);
/// The most characters that one WebFetch returns.
pub const FETCH_CHARACTERS: usize = 100_000;
/// How long a fetch may take, redirects included.
pub const FETCH_TIME: Duration = Duration::from_secs(60);
