//! The `longrein` executable.

mod output;
mod run;
mod sessions;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use longrein::{BoxError, Error, settings};

/// What a shell reports for a program that SIGPIPE ended.
const PIPE_CLOSED: u8 = 141;

/// Run a Claude agent, and manage its sessions.
#[derive(Debug, Parser)]
#[command(name = "longrein", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(run::Run),
    Sessions(sessions::Manage),
}

#[tokio::main]
async fn main() -> ExitCode {
    let ended = match Arguments::parse().command {
        Command::Run(run) => run.execute().await,
        Command::Sessions(manage) => manage.execute().await.map(|()| ExitCode::SUCCESS),
    };
    ended.unwrap_or_else(|error| {
        if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
            return PIPE_CLOSED.into();
        }
        output::note(&format!("longrein: {}", explain(&error)));
        ExitCode::FAILURE
    })
}

/// The library names its options as the way on, where a command line needs flags.
fn explain(error: &BoxError) -> String {
    match error.downcast_ref() {
        Some(Error::Settings(refusal)) => {
            let leave_out = "pass `--setting-sources user` to leave the project's files out";
            match &**refusal {
                settings::Error::Untrusted { file, key, .. } => format!(
                    "{file:?} sets {key:?}, which a project may do only if you trust it. If you do, \
                     pass `--setting-sources user,project,local`; or {leave_out}"
                ),
                other => format!("{other}. Mend it, or if it is the project's, {leave_out}"),
            }
        }
        Some(Error::CliNotFound { .. }) => error.to_string().replace("`cli_path`", "`--cli`"),
        _ => error.to_string(),
    }
}
