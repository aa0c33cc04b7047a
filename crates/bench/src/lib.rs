//! longrein's side of a job.

pub mod job;
pub mod usage;

use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use futures_util::{StreamExt, TryStreamExt, stream};
use longrein::hook::PreToolUse;
use longrein::sessions::{ForkOptions, ListOptions, MessageOptions, Sessions};
use longrein::{Client, Matcher, Message, Options, Tool, ToolServer};
use serde_json::{Value, json};

use crate::job::{Job, Query, Run, Sample, Work};

type Result<T = ()> = std::result::Result<T, longrein::BoxError>;

/// Does `job`, which is JSON, and prints its [`Sample`].
pub async fn run(job: &str, mut options: Options) -> Result {
    let job: Job = serde_json::from_str(job)?;
    if let Some(cli) = &job.cli {
        options = options.cli_path(cli);
    }
    let (began, cpu_before) = (Instant::now(), usage::cpu_ms()?);
    let runs = stream::iter(0..job.runs).map(async |_| {
        let began = Instant::now();
        let (run, held) = work(&job.work, options.clone()).await?;
        Result::Ok((Run { wall_ms: millis(began), ..run }, held))
    });
    let (runs, _held): (_, Vec<_>) = runs.buffer_unordered(job.at_once).try_collect().await?;
    let sample = Sample {
        runs,
        wall_ms: millis(began),
        cpu_ms: usage::cpu_ms()? - cpu_before,
        // The peak in `getrusage` would be the parent's, which it keeps across `exec`.
        peak_mb: usage::megabytes("self", "status", "VmHWM")?,
        private_mb: usage::megabytes("self", "status", "RssAnon")?,
    };
    Ok(std::io::stdout().write_all(&serde_json::to_vec(&sample)?)?)
}

/// The milliseconds that have passed.
pub fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

async fn work(work: &Work, options: Options) -> Result<(Run, Option<Client>)> {
    let (mut text, mut held) = (String::new(), None);
    match work {
        Work::Query(query) => return Ok((ask(query, options).await?, None)),
        Work::Converse { turns } => {
            let client = held.insert(Client::connect(options).await?);
            for _ in 0..*turns {
                text = client.send("go").await?.finish().await?.text().to_owned();
            }
        }
        Work::List => {
            for info in Sessions::local()?.list(ListOptions::new()).await? {
                writeln!(text, "{} {}", info.session_id, info.summary)?;
            }
        }
        Work::Read { session } => {
            let history = Sessions::local()?.messages(&**session, MessageOptions::new()).await?;
            history.messages.iter().try_for_each(|message| writeln!(text, "{}", message.uuid))?;
        }
        Work::Stream { session } => {
            let sessions = Sessions::local()?;
            let mut messages = sessions.stream_messages(&**session, MessageOptions::new()).await?;
            while let Some(message) = messages.next().await {
                writeln!(text, "{}", message?.uuid)?;
            }
        }
        Work::Fork { session } => {
            text = Sessions::local()?.fork(&**session, ForkOptions::new()).await?.to_string();
        }
    }
    Ok((Run { text, ..Run::default() }, held))
}

/// Runs one query, and counts what it sees.
pub async fn ask(query: &Query, options: Options) -> Result<Run> {
    let (mut seen, callbacks) = (Run::default(), Arc::default());
    let mut run = longrein::query("go", configure(query, options, &callbacks)).await?;
    while let Some(message) = run.next().await {
        match message? {
            Message::User(user) => {
                seen.tool_results +=
                    user.tool_results().filter(|result| result.is_error != Some(true)).count();
            }
            message => seen.deltas += usize::from(message.text_delta().is_some()),
        }
    }
    let text = run.finish().await?.text().to_owned();
    Ok(Run { text, callbacks: callbacks.load(Relaxed), ..seen })
}

fn configure(query: &Query, options: Options, callbacks: &Arc<AtomicUsize>) -> Options {
    let counter = || {
        let callbacks = Arc::clone(callbacks);
        move || callbacks.fetch_add(1, Relaxed)
    };
    let mut options = options
        .include_partial_messages(query.partial_messages)
        .allowed_tools(query.allowed_tools.clone());
    if let Some(session) = &query.resume {
        options = options.resume(&**session);
    }
    if query.schema_fields > 0 {
        let fields =
            (0..query.schema_fields).map(|n| (format!("field{n}"), json!({ "type": "string" })));
        options = options
            .output_schema(json!({ "type": "object", "properties": Value::from_iter(fields) }));
    }
    if query.approve {
        let count = counter();
        options = options.can_use_tool(async move |request| {
            count();
            Ok(request.allow())
        });
    }
    if query.hook {
        let count = counter();
        options = options.hook(Matcher::any(), async move |event: PreToolUse| {
            count();
            Ok(event.proceed())
        });
    }
    if query.echo {
        let count = counter();
        let schema = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
        let echo =
            Tool::with_schema("echo", "Repeats a text", schema, async move |input: Value| {
                count();
                Ok(input["text"].to_string())
            });
        options = options.mcp_server("bench", ToolServer::new([echo]));
    }
    options
}
