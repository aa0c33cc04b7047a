//! longrein's side of a job.

use std::fmt::Write as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use longrein::hook::PreToolUse;
use longrein::sessions::{ForkOptions, ListOptions, MessageOptions, Sessions};
use longrein::{Claim, Client, Matcher, Message, Options, Pool, PoolOptions, Tool, ToolServer};
use serde_json::{Value, json};

use crate::job::{Job, Query, Run, Sample, Warmth, Work};
use crate::{Result, SETTLING, measure, millis};

/// Does `job`. Its queries start from `options`, and its other work is on `sessions`.
pub async fn run(job: &Job, mut options: Options, sessions: &Sessions) -> Result<Sample> {
    if let Some(cli) = &job.cli {
        options = options.cli_path(cli);
    }
    measure(job, async || work(&job.work, options.clone(), sessions).await).await
}

async fn work(work: &Work, options: Options, sessions: &Sessions) -> Result<(Run, Option<Client>)> {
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
            for info in sessions.list(ListOptions::new()).await? {
                writeln!(text, "{} {}", info.session_id, info.summary)?;
            }
        }
        Work::Read { session } => {
            let history = sessions.messages(&**session, MessageOptions::new()).await?;
            history.messages.iter().try_for_each(|message| writeln!(text, "{}", message.uuid))?;
        }
        Work::Stream { session } => {
            let mut messages = sessions.stream_messages(&**session, MessageOptions::new()).await?;
            while let Some(message) = messages.next().await {
                writeln!(text, "{}", message?.uuid)?;
            }
        }
        Work::Fork { session } => {
            text = sessions.fork(&**session, ForkOptions::new()).await?.to_string();
        }
    }
    Ok((Run { text, ..Run::default() }, held))
}

/// Runs one query, and notes what it sees.
async fn ask(query: &Query, options: Options) -> Result<Run> {
    let (mut seen, callbacks) = (Run::default(), Arc::default());
    let options = configure(query, options, &callbacks);
    let (began, mut run, pool) = start(query.warmth, options).await?;
    while let Some(message) = run.next().await {
        match message? {
            Message::User(user) => {
                let results = user.tool_results().filter(|result| result.is_error != Some(true));
                seen.tool_results.extend(results.map(|result| result.text()));
            }
            Message::Result(_) => seen.result_ms = millis(began),
            message => seen.deltas += usize::from(message.text_delta().is_some()),
        }
    }
    let text = run.finish().await?.text().to_owned();
    if let Some(pool) = pool {
        pool.close().await;
    }
    Ok(Run { text, callbacks: callbacks.load(Relaxed), ..seen })
}

/// Returns when the prompt was known, its query, and the pool that it came from.
async fn start(
    warmth: Warmth,
    options: Options,
) -> Result<(Instant, longrein::Query, Option<Pool>)> {
    let size = match warmth {
        Warmth::Cold => return Ok((Instant::now(), longrein::query("go", options).await?, None)),
        Warmth::Session => PoolOptions::new().sessions(1),
        Warmth::Spare => PoolOptions::new().spares(1),
    };
    let pool = Pool::start(options, size).await?;
    tokio::time::sleep(SETTLING).await;
    let began = Instant::now();
    let session = match warmth {
        Warmth::Spare => pool.claim(Claim::new(std::env::current_dir()?)).await?,
        _ => pool.get().await?,
    };
    Ok((began, session.query("go"), Some(pool)))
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
