//! A subscriber that keeps what it hears on this thread.

use std::collections::BTreeMap;
use std::fmt::{Debug, Write};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::{DefaultGuard, NoSubscriber};
use tracing::{Dispatch, Event};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::support::eventually;

/// While a process has one subscriber, another thread's use of a span can switch it off for all.
static SECOND: LazyLock<Dispatch> = LazyLock::new(|| Dispatch::new(NoSubscriber::new()));

/// A span or an event.
#[derive(Debug, Clone, Default)]
pub(super) struct Heard {
    name: &'static str,
    parent: Option<usize>,
    fields: BTreeMap<&'static str, Value>,
    is_open: bool,
}

impl std::ops::Index<&str> for Heard {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        self.fields.get(field).unwrap_or(&Value::Null)
    }
}

#[derive(Clone, Default)]
pub(super) struct Recorder(Arc<Mutex<Vec<Heard>>>);

impl Recorder {
    pub(super) fn start() -> (Self, DefaultGuard) {
        LazyLock::force(&SECOND);
        let recorder = Self::default();
        (recorder.clone(), tracing::subscriber::set_default(Registry::default().with(recorder)))
    }

    pub(super) fn all(&self) -> Vec<Heard> {
        self.0.lock().unwrap().clone()
    }

    pub(super) fn named(&self, name: &str) -> Vec<Heard> {
        self.all().into_iter().filter(|heard| heard.name == name).collect()
    }

    /// Once every span has closed, an outline of them and of the test's own events.
    pub(super) async fn outline(&self) -> String {
        eventually("every span closed", || self.all().iter().all(|heard| !heard.is_open)).await;
        let mut text = String::from("\n");
        outline(&self.all(), None, 0, &mut text);
        text
    }

    fn add(&self, heard: Heard) -> usize {
        let mut all = self.0.lock().unwrap();
        all.push(heard);
        all.len() - 1
    }
}

fn outline(all: &[Heard], parent: Option<usize>, depth: usize, text: &mut String) {
    let children = all.iter().enumerate().filter(|(_, heard)| heard.parent == parent);
    for (index, heard) in children.filter(|(_, heard)| !heard.name.starts_with("event ")) {
        let details = ["gen_ai.tool.name", "gen_ai.agent.name", "longrein.outcome", "error.type"];
        let details = details.iter().filter_map(|field| heard[field].as_str());
        let words: Vec<_> = [heard.name].into_iter().chain(details).collect();
        writeln!(text, "{}{}", "  ".repeat(depth), words.join(" ")).unwrap();
        outline(all, Some(index), depth + 1, text);
    }
}

fn index_of(id: &Id, context: &Context<'_, Registry>) -> Option<usize> {
    context.span(id)?.extensions().get().copied()
}

impl Layer<Registry> for Recorder {
    fn enabled(&self, metadata: &tracing::Metadata<'_>, _: Context<'_, Registry>) -> bool {
        ["longrein", env!("CARGO_CRATE_NAME")]
            .iter()
            .any(|ours| metadata.target().starts_with(ours))
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let span = context.span(id).unwrap();
        let parent = span.parent().and_then(|parent| index_of(&parent.id(), &context));
        let mut heard = Heard { name: span.name(), parent, is_open: true, ..Heard::default() };
        attributes.record(&mut heard);
        span.extensions_mut().insert(self.add(heard));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, Registry>) {
        values.record(&mut self.0.lock().unwrap()[index_of(id, &context).unwrap()]);
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, Registry>) {
        let parent = context.event_span(event).and_then(|span| index_of(&span.id(), &context));
        let mut heard = Heard { name: event.metadata().name(), parent, ..Heard::default() };
        event.record(&mut heard);
        self.add(heard);
    }

    fn on_close(&self, id: Id, context: Context<'_, Registry>) {
        self.0.lock().unwrap()[index_of(&id, &context).unwrap()].is_open = false;
    }
}

impl Visit for Heard {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.fields.insert(field.name(), value.into());
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.fields.insert(field.name(), value.into());
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.fields.insert(field.name(), value.into());
    }
}
