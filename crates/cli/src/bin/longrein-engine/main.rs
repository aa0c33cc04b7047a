//! The `longrein-engine` executable: the embedded engine behind Claude Code's stream-json protocol.

mod echo;
mod failure;
mod flags;
mod handshake;
mod input;
mod output;
mod relay;
mod signals;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use clap::Parser;
use longrein_api::env::is_on;
use longrein_engine::{Link, Resources};
use longrein_protocol::{Environment, HostFrame};
use longrein_sessions::Mirror;

use crate::echo::Echo;
use crate::failure::Failure;
use crate::flags::Flags;
use crate::input::Input;
use crate::output::Output;
use crate::relay::Relay;
use crate::signals::Signals;

fn main() -> ExitCode {
    let flags = match Flags::try_parse() {
        Ok(flags) => flags,
        Err(usage) => {
            _ = usage.print();
            return u8::from(usage.use_stderr()).into();
        }
    };
    // One session has no use for more threads, and they would slow the start.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let ended = runtime.map_err(Failure::from).and_then(|runtime| {
        let ended = runtime.block_on(run(flags));
        runtime.shutdown_background();
        ended
    });
    ended.unwrap_or_else(|failure| {
        output::note(&failure);
        ExitCode::FAILURE
    })
}

async fn run(flags: Flags) -> Result<ExitCode, Failure> {
    let (mut input, mut output) = (Input::open()?, Output::open()?);
    let env = Environment::default();
    let echo = flags.replay_user_messages.then(Echo::default);
    let mut first = input.next().await?;
    match start(flags, &env, first.as_mut()).await {
        Ok((signals, link)) => {
            let host_reads_state = is_on(&env, "CLAUDE_CODE_SDK_READS_SESSION_STATE");
            let mut relay = Relay { link, echo, host_reads_state };
            first.into_iter().for_each(|frame| relay.send(frame));
            relay.run(input, output, signals).await
        }
        Err(failure) => {
            if let Some(result) = failure.startup_result(&env) {
                output.push(&result)?;
            }
            output.finish().await?;
            Err(failure)
        }
    }
}

async fn start(
    flags: Flags,
    env: &Environment,
    first: Option<&mut HostFrame>,
) -> Result<(Signals, Link), Failure> {
    let mut config = handshake::configure(flags, env.clone(), first)?;
    if config.allow_dangerously_skip_permissions && is_root() && !is_on(env, "IS_SANDBOX") {
        return Err(Failure::BypassAsRoot);
    }
    let resources = Resources::default().locked_by_host(is_on(env, Mirror::HOLDS_LOCKS));
    // It is not true of an engine that one of this session's commands starts.
    config.env.changes.insert(Mirror::HOLDS_LOCKS.into(), None);
    Ok((Signals::listen()?, longrein_engine::start(config, resources).await?))
}

fn is_root() -> bool {
    cfg_select! {
        unix => nix::unistd::geteuid().is_root(),
        _ => false,
    }
}
