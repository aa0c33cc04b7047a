//! Stored sessions, in local files.

use std::collections::BTreeSet;

use longrein::sessions::{MessageOptions, Sessions};
use longrein_bench::job::{Job, Query, Run, Work};
use longrein_testkit::Sealed;

use crate::Result;
use crate::arena::{Arena, MANY_ROUNDS};
use crate::contender::Contender::{self, Cli, Python, TypeScript};
use crate::transcript::Transcript;

const HOSTS: &[Contender] = &[TypeScript, Python, Cli];

/// Writes sessions of 60 to 240 KB, and returns the id and summary of each.
pub(super) fn write_many(sealed: &Sealed, count: usize) -> Result<BTreeSet<String>> {
    let write = |number: usize| {
        let prompt = format!("Fix bug {number}");
        let transcript = Transcript::write(sealed, &prompt, 60_000 + number % 10 * 20_000)?;
        Ok(format!("{} {prompt}", transcript.id))
    };
    (0..count).map(write).collect()
}

pub(super) async fn list() -> Result {
    let arena = Arena::new([]).await?;
    let expected = write_many(&arena, 2000)?;
    let check = |run: &Run| BTreeSet::from_iter(run.text.lines()).into_iter().eq(&expected);
    arena.race("List 2,000 sessions", HOSTS, &Job::new(3, Work::List), &check).await
}

pub(super) async fn read_and_fork() -> Result {
    let arena = Arena::new([]).await?;
    let transcript = Transcript::write(&arena, "Tidy the code", 60_000_000)?;
    let session = || transcript.id.to_string();
    let check = |run: &Run| run.text.lines().eq(&transcript.messages);
    let read = Job::new(3, Work::Read { session: session() });
    arena.race("Read a 60 MB transcript", HOSTS, &read, &check).await?;
    let stream = Job::new(1, Work::Stream { session: session() });
    arena.race("Stream it", &[Cli], &stream, &check).await?;

    let forks = std::cell::RefCell::new(Vec::new());
    let keep = |run: &Run| {
        forks.borrow_mut().push(run.text.clone());
        true
    };
    arena.race("Fork it", HOSTS, &Job::new(1, Work::Fork { session: session() }), &keep).await?;
    check_forks(&arena, &transcript, forks.take()).await
}

pub(super) async fn check_forks(
    sealed: &Sealed,
    original: &Transcript,
    forks: Vec<String>,
) -> Result {
    let sessions = Sessions::in_config_dir(sealed.config_dir());
    for fork in forks {
        let copied = sessions.stream_messages(&*fork, MessageOptions::new()).await?.total();
        if fork == original.id.as_str() || copied != original.messages.len() {
            return Err(format!("{fork}, with {copied} messages, is not a fork").into());
        }
    }
    Ok(())
}

/// The session is about as long as a model's window allows.
pub(super) async fn resume() -> Result {
    let mut arena = Arena::new([]).await?;
    arena.rounds = MANY_ROUNDS;
    let transcript = Transcript::write(&arena, "Tidy the code", 2_000_000)?;
    let job = Job::new(2, Query { resume: Some(transcript.id.to_string()), ..Query::default() });
    let check = |run: &Run| run.text == "ok" && arena.request_size().is_ok_and(|size| size > 5e5);
    arena.race("Resume a 2 MB session, to its next result", Contender::ALL, &job, &check).await
}
