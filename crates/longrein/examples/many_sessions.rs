//! One process holds hundreds of embedded sessions at once, each with a conversation of its own.
//!
//! The model is always the scripted one here, so that this costs nothing.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use std::collections::HashSet;
use std::time::Instant;

use futures_util::future::try_join_all;
use longrein::sessions::{MemoryStore, Sessions};
use longrein::{BoxError, Client};
use longrein_testkit::Reply;

// Each request needs a socket at both ends, and many systems allow a process 1,024 open files.
const SESSIONS: usize = 200;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([Reply::text("Hello!")]).await?;
    let options = playground.scripted_options().session_store(Sessions::new(MemoryStore::new()));

    let began = Instant::now();
    let clients = try_join_all((0..SESSIONS).map(|_| Client::connect(options.clone()))).await?;
    let turns =
        clients.iter().map(|client| async { client.send("Say hello").await?.finish().await });
    let results = try_join_all(turns).await?;

    let sessions: HashSet<_> = results.iter().map(|result| &result.session_id).collect();
    println!("{} sessions started and answered in {:.2?}", sessions.len(), began.elapsed());
    assert_eq!(sessions.len(), SESSIONS);
    try_join_all(clients.iter().map(|client| client.close())).await?;
    Ok(())
}
