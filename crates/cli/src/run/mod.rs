//! `longrein run`.

mod loan;
mod report;
mod spinner;

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use longrein::{
    BoxError, Engine, Error, Options, Outcome, Query, SessionId, SettingSource, SystemPrompt,
    query, terminal,
};
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

use self::loan::{Lender, Loan};
use self::report::Report;
use crate::output;

/// What a shell reports for a program that SIGINT ended.
const INTERRUPTED: u8 = 130;
/// The largest request that the API takes.
const MAX_PROMPT_MIB: u64 = longrein_api::limits::MAX_REQUEST_BYTES as u64 >> 20;
const SPINNER_STEP: Duration = Duration::from_millis(100);

/// Give a coding agent a task.
///
/// What needs approval is asked on the terminal, and denied if there is none. Ctrl-C interrupts,
/// and a second one quits. The exit code is 0 only if the run completed.
#[derive(Debug, Args)]
pub(crate) struct Run {
    /// What runs the agent: Claude Code, or this program itself, which needs ANTHROPIC_API_KEY
    #[arg(long, default_value = "cli", value_parser = engine())]
    engine: Engine,
    /// The Claude Code executable [default: found on PATH]
    #[arg(long, value_name = "PATH")]
    cli: Option<PathBuf>,
    /// The directory to work in [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Allow the calls that match a rule, such as Edit or 'Bash(cargo test *)'. May be repeated
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// Carry on this session
    #[arg(long, value_name = "ID")]
    resume: Option<SessionId>,
    /// Load only these settings, and trust them [default: all, unless the project's could act]
    #[arg(long, value_name = "SOURCES", value_delimiter = ',', value_parser = setting_source())]
    setting_sources: Option<Vec<SettingSource>>,
    /// Print each message as a line of JSON
    #[arg(long)]
    json: bool,
    /// The task, or - to read it from standard input
    prompt: String,
}

fn engine() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["cli", "embedded"])
        .map(|name| if name == "cli" { Engine::Cli } else { Engine::Embedded })
}

fn setting_source() -> impl TypedValueParser<Value = SettingSource> {
    PossibleValuesParser::new(["user", "project", "local"]).map(|name| SettingSource::from(&*name))
}

impl Run {
    pub(crate) async fn execute(self) -> Result<ExitCode, BoxError> {
        let prompt = if self.prompt == "-" { read_prompt()? } else { self.prompt.clone() };
        let mut report = Report::new(self.json);
        let mut lender = Lender::new();
        #[cfg(unix)]
        let mut ctrl_c = signal(SignalKind::interrupt())?;
        #[cfg(windows)]
        let mut ctrl_c = tokio::signal::windows::ctrl_c()?;

        let mut run = tokio::select! {
            run = query(prompt, self.options(&lender)) => run?,
            _ = ctrl_c.recv() => return Ok(INTERRUPTED.into()),
        };
        let mut interrupted = false;
        let mut spinner = tokio::time::interval(SPINNER_STEP);
        loop {
            tokio::select! {
                // What led up to a prompt is printed before it.
                biased;
                _ = ctrl_c.recv() => {
                    if std::mem::replace(&mut interrupted, true) {
                        return Ok(INTERRUPTED.into());
                    }
                    interrupt(&run);
                    if !lender.is_lent() {
                        report.note("Interrupting. Press Ctrl-C again to quit.")?;
                    }
                }
                message = run.next(), if !lender.is_lent() => match message {
                    Some(Ok(message)) => report.show(&message)?,
                    // The outcome repeats it.
                    Some(Err(_)) => {}
                    None => break,
                },
                loan = lender.next() => if let Some(Loan(start)) = loan {
                    report.make_room()?;
                    _ = start.send(());
                },
                _ = spinner.tick(), if !lender.is_lent() => report.spin(),
            }
        }
        report.finish()?;
        match run.outcome().await? {
            Outcome::Completed(_) if !interrupted => Ok(ExitCode::SUCCESS),
            Outcome::Completed(_) | Outcome::Interrupted(_) => {
                output::note("longrein: the run was interrupted");
                Ok(INTERRUPTED.into())
            }
            outcome => Err(Error::Incomplete(Box::new(outcome)).into()),
        }
    }

    fn options(self, lender: &Lender) -> Options {
        let (approvals, questions) = (lender.borrower(), lender.borrower());
        let mut options = Options::new()
            .engine(self.engine)
            .system_prompt(SystemPrompt::preset())
            .allowed_tools(self.allow)
            .include_partial_messages(!self.json)
            .can_use_tool(async move |call| approvals.borrow_for(terminal::approve(call)).await)
            .on_question(async move |asked| questions.borrow_for(terminal::ask(asked)).await);
        options = self.cli.into_iter().fold(options, Options::cli_path);
        options = self.cwd.into_iter().fold(options, Options::cwd);
        options = self.resume.into_iter().fold(options, Options::resume);
        self.setting_sources.into_iter().fold(options, Options::setting_sources)
    }
}

/// Stops the turn and then the session, which background commands would otherwise keep open.
fn interrupt(run: &Query) {
    let controls = run.controls();
    // A failure of either shows in the run's outcome.
    tokio::spawn(async move {
        _ = controls.interrupt().await;
        _ = controls.close().await;
    });
}

fn read_prompt() -> Result<String, String> {
    let mut input = io::stdin().take((MAX_PROMPT_MIB << 20) + 1);
    let text = io::read_to_string(&mut input);
    if input.limit() == 0 {
        return Err(format!("the prompt on standard input is over {MAX_PROMPT_MIB} MiB"));
    }
    let text =
        text.map_err(|error| format!("cannot read the prompt from standard input: {error}"))?;
    Ok(text.trim_start_matches('\u{FEFF}').lines().collect::<Vec<_>>().join("\n"))
}
