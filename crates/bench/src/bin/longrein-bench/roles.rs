//! What this program does when the benchmark starts it as one of its own processes.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use longrein::sessions::{
    FileStore, ListOptions, MemoryStore, MessageOptions, PostgresStore, Sessions,
};
use longrein::{Engine, Options};
use longrein_bench::job::{Job, Sample, Store, Work};
use longrein_bench::{Result, host};

/// The first argument of [`full_host`].
pub(crate) const HOST: &str = "--host";
/// The variable that tells [`bursting_engine`] where Claude Code is.
pub(crate) const PINNED_CLI: &str = "LONGREIN_BENCH_CLI";

/// A host with the embedded engine and every store.
pub(crate) async fn full_host(job: Job) -> Result<Sample> {
    let engine = if job.cli.is_some() { Engine::Cli } else { Engine::Embedded };
    let options = Options::new().engine(engine);
    let Some(store) = &job.store else {
        return host::run(&job, options, &Sessions::local()?).await;
    };
    let sessions = open(store).await?;
    if *store == Store::Memory {
        copy_all(&Sessions::local()?, &sessions).await?;
    }
    let mut sample = host::run(&job, options.session_store(sessions.clone()), &sessions).await?;
    if let Work::Fork { .. } = job.work {
        // No other process can look at a fork that is in memory.
        for run in &mut sample.runs {
            let fork = sessions.stream_messages(&*run.text, MessageOptions::new()).await?;
            run.text = fork.total().to_string();
        }
    }
    Ok(sample)
}

pub(crate) async fn open(store: &Store) -> Result<Sessions> {
    Ok(match store {
        Store::Files { dir, fsync } => Sessions::new(FileStore::new(dir).fsync(*fsync)),
        Store::Memory => Sessions::new(MemoryStore::new()),
        Store::Postgres { url } => Sessions::new(PostgresStore::connect(url).await?),
    })
}

pub(crate) async fn copy_all(from: &Sessions, to: &Sessions) -> Result {
    for info in from.list(ListOptions::new()).await? {
        to.import(from, &info.session_id).await?;
    }
    Ok(())
}

/// Claude Code, with each run of stream events held back and then written at once.
pub(crate) fn bursting_engine(args: &[String]) -> Result {
    let cli = std::env::var_os(PINNED_CLI).ok_or("no engine was named")?;
    let mut engine = Command::new(cli).args(args).stdout(Stdio::piped()).spawn()?;
    let mut held = Vec::new();
    for line in BufReader::new(engine.stdout.take().ok_or("no pipe")?).lines() {
        let line = line?;
        writeln!(held, "{line}")?;
        if !line.contains(r#""type":"stream_event""#) {
            io::stdout().write_all(&std::mem::take(&mut held))?;
        }
    }
    engine.wait()?.success().then_some(()).ok_or("Claude Code failed".into())
}
