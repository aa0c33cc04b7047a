//! The desk on a scripted model, in a scratch project. It needs no API key, and costs nothing.

#![allow(clippy::print_stdout, reason = "it prints its link")]

mod story;

use std::net::Ipv4Addr;
use std::sync::Arc;

use longrein::sessions::MemoryStore;
use longrein::{BoxError, Engine, Options};
use longrein_desk::{Desk, Token, serve};
use longrein_testkit::{ScriptedApi, Sealed};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let api = ScriptedApi::start(story::replies()).await?;
    let project = Sealed::new(&api)?;
    story::set_up(&project)?;
    let options = Options::new().engine(Engine::Embedded).env_clear().envs(project.env());
    let desk = Desk::new(project.cwd(), Arc::new(MemoryStore::new()), options)?;

    let (listener, token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, Token::random());
    println!("Open {}", token.link(listener.local_addr()?));
    println!(
        "Start a task such as {:?}. The model follows its script whatever you say.",
        story::PROMPT
    );
    Ok(serve(listener, desk, token).await?)
}
