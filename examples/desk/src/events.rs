//! What an open page is told. Each event is a whole state, so a page that reconnects misses nothing.

use std::future::ready;
use std::time::Duration;

use axum::response::sse::Event;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryFutureExt};
use longrein::SessionId;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::Desk;
use crate::problem::Problem;
use crate::timeline::Timeline;

/// How often the store is read for what other workers have done.
const POLL: Duration = Duration::from_millis(500);
/// The least time between two events of a kind.
const PACE: Duration = Duration::from_millis(50);

type Events = BoxStream<'static, Result<Event, axum::Error>>;

/// The project, its `tasks`, and for the one that is `open`, its `timeline` and `draft`.
pub(crate) fn events(desk: &Desk, open: Option<SessionId>) -> Events {
    let project = event("project", Ok(desk.tasks.dir.to_string_lossy()));
    let mut streams = vec![stream::once(ready(project)).boxed(), tasks(desk.clone())];
    if let Some(id) = open {
        streams.extend([draft(desk.clone(), id.clone()), timeline(desk.clone(), id)]);
    }
    stream::select_all(streams).boxed()
}

fn tasks(desk: Desk) -> Events {
    let lists = readings(desk.news.subscribe(), move || {
        let tasks = desk.tasks.clone();
        async move { tasks.list().err_into().await }
    });
    lists.map(|list| event("tasks", list)).boxed()
}

fn timeline(desk: Desk, id: SessionId) -> Events {
    let tasks = desk.tasks.clone();
    let states = readings(desk.news.subscribe(), move || {
        let (tasks, id) = (desk.tasks.clone(), id.clone());
        async move { tasks.get(&id).err_into::<Problem>().await }
    });
    // The transcript is read only when the task has changed.
    let timelines = states.then(move |task| {
        let tasks = tasks.clone();
        async move {
            let Some(task) = task? else { return Ok(None) };
            Timeline::load(&tasks, task).await.map(Some)
        }
    });
    timelines.map(|timeline| event("timeline", timeline)).boxed()
}

fn draft(desk: Desk, id: SessionId) -> Events {
    let drafts = readings(desk.runs.subscribe(), move || ready(desk.draft(&id)));
    drafts.map(|draft| event("draft", Ok(draft))).boxed()
}

/// What `read` gives, whenever that changes. It is tried at each `signal`, and every [`POLL`].
fn readings<S, F>(
    signal: watch::Receiver<S>,
    mut read: impl FnMut() -> F,
) -> impl Stream<Item = F::Output>
where
    F: Future<Output: Clone + PartialEq>,
{
    let later = stream::unfold(signal, |mut signal| async move {
        sleep(PACE).await;
        _ = timeout(POLL, signal.changed()).await;
        Some(((), signal))
    });
    let mut last = None;
    stream::once(ready(()))
        .chain(later)
        .then(move |()| read())
        .filter(move |now| ready(last.replace(now.clone()).as_ref() != Some(now)))
}

/// After a `problem`, the page connects again.
fn event(name: &str, state: Result<impl Serialize, Problem>) -> Result<Event, axum::Error> {
    match state {
        Ok(state) => Event::default().event(name).json_data(state),
        Err(problem) => Event::default().event("problem").json_data(problem.message),
    }
}
