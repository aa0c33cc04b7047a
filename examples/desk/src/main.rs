//! The desk's command line.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "it is a command")]

use std::env;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, ValueEnum};
use longrein::sessions::{FileStore, PostgresStore, SessionStore};
use longrein::{BoxError, Engine, Options, SandboxSettings};
use longrein_desk::{Desk, Token, serve};
use tokio::net::TcpListener;

// Secrets are not options, since any user of the machine can read a process's arguments.
const TOKEN: &str = "DESK_TOKEN";
const DATABASE_URL: &str = "DESK_DATABASE_URL";

/// A web page on which you start an agent's tasks and approve its tool calls.
#[derive(Parser)]
#[command(after_help = "Environment:
  DESK_TOKEN         The token that opens the desk [default: a random one]
  DESK_DATABASE_URL  Keep tasks in this PostgreSQL database, which workers can share")]
struct Args {
    /// The project that the agent works in
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 7070)]
    port: u16,
    /// Where tasks are kept without a database [default: ~/.longrein-desk]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// What runs the agent
    #[arg(long, value_enum, default_value_t = EngineName::Embedded)]
    engine: EngineName,
    /// The Claude Code executable, for `--engine cli` [default: the installed one]
    #[arg(long, value_name = "PATH")]
    cli: Option<PathBuf>,
    /// A model's name, or an alias such as `sonnet`
    #[arg(long)]
    model: Option<String>,
    /// Run commands with no network, and let them write only to the project
    #[arg(long)]
    sandbox: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Embedded,
    Cli,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Args::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(args: Args) -> Result<(), BoxError> {
    // Otherwise the agent's commands could read the secrets in /proc/<this process>/environ.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false)?;

    let chosen = secret(TOKEN)?.map(Token::new).transpose();
    let chosen = chosen.map_err(|error| format!("{TOKEN} {error}"))?;
    let desk = Desk::new(&args.dir, store(&args).await?, options(&args)?)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await;
    let listener =
        listener.map_err(|error| format!("cannot listen on port {}: {error}", args.port))?;

    let address = listener.local_addr()?;
    let token = chosen.clone().unwrap_or_else(Token::random);
    match chosen {
        // It outlives this process, so it is kept out of logs.
        Some(_) => println!("Open http://{address}/ and enter {TOKEN}"),
        None => println!("Open {}", token.link(address)),
    }
    Ok(serve(listener, desk, token).await?)
}

fn options(args: &Args) -> Result<Options, BoxError> {
    let mut options = Options::new().env_remove(TOKEN).env_remove(DATABASE_URL);
    options = match (args.engine, &args.cli) {
        (EngineName::Embedded, None) => options.engine(Engine::Embedded),
        (EngineName::Embedded, Some(_)) => return Err("--cli needs --engine cli".into()),
        (EngineName::Cli, None) => options.engine(Engine::Cli),
        (EngineName::Cli, Some(path)) => options.engine(Engine::Cli).cli_path(path),
    };
    if let Some(model) = &args.model {
        options = options.model(model);
    }
    if args.sandbox {
        options = options.sandbox(SandboxSettings::enabled().allow_unsandboxed_commands(false));
    }
    Ok(options)
}

async fn store(args: &Args) -> Result<Arc<dyn SessionStore>, BoxError> {
    match (secret(DATABASE_URL)?, &args.data) {
        (Some(_), Some(_)) => Err(format!("give --data or {DATABASE_URL}, not both").into()),
        (Some(url), None) => Ok(Arc::new(PostgresStore::connect(url).await?)),
        (None, data) => {
            let data = data.clone().or_else(|| Some(env::home_dir()?.join(".longrein-desk")));
            let data = data.ok_or("there is no home directory; give --data")?;
            Ok(Arc::new(FileStore::new(data).fsync(true)))
        }
    }
}

fn secret(name: &str) -> Result<Option<String>, String> {
    let value = env::var_os(name).map(|value| value.into_string());
    value.transpose().map_err(|_| format!("{name} is not UTF-8"))
}
