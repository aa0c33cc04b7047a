//! One of the user's hooks.

use std::path::Path;

use futures_util::FutureExt;
use longrein_protocol::hook::*;
use longrein_protocol::{HookRegistration, JsonObject, Secret, SessionConfig};
use serde_json::{Value, json};
use tokio::time::Instant;
use tracing::Instrument;

use super::open::Work;
use super::{CONTEXT, CallContext, Handler, Matcher};
use crate::{BoxError, Error, Result};

/// JavaScript's timers overflow after 24 days.
const LONGEST_TIMEOUT_SECONDS: u64 = 24 * 24 * 60 * 60;

const TOOL_EVENTS: [&str; 5] = [
    PreToolUse::NAME,
    PostToolUse::NAME,
    PostToolUseFailure::NAME,
    PermissionRequest::NAME,
    PermissionDenied::NAME,
];

#[derive(Debug, Clone)]
pub(crate) struct Hook {
    pub(super) event: &'static str,
    pub(super) matcher: Matcher,
    is_gate: bool,
    handler: Handler<JsonObject, Value>,
}

impl Hook {
    pub(crate) fn new<E: HookEvent, F, Fut>(matcher: Matcher, callback: F) -> Self
    where
        F: FnOnce(E) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<HookOutput<E>, BoxError>> + Send + 'static,
    {
        let handler = Handler::new(async move |input: JsonObject| {
            let event = serde_json::from_value(input.into())?;
            Ok(callback(event).await?.into_json())
        });
        Self { event: E::NAME, is_gate: E::IS_GATE, matcher, handler }
    }

    /// Sets up what the engine needs to call it, or says why it never would.
    pub(crate) fn prepare(&self, config: &mut SessionConfig, is_embedded: bool) -> Result<()> {
        let unsupported = |reason| Err(Error::unsupported(self.event, reason));
        let pattern = self.matcher.pattern.as_deref().unwrap_or_default();
        match self.event {
            Setup::NAME => unsupported("it is over before a host can register one"),
            TeammateIdle::NAME => unsupported("Claude Code forms teams only in a terminal"),
            DirectoryAdded::NAME => unsupported("no command or control of a host raises it"),
            #[cfg(feature = "embedded")]
            event if is_embedded && !longrein_engine::raises(event) => {
                unsupported("the embedded engine never raises it")
            }
            CwdChanged::NAME if is_embedded => Ok(()),
            CwdChanged::NAME | FileChanged::NAME if config.settings_file.is_some() => {
                unsupported("it needs `settings` in place of `settings_file`")
            }
            FileChanged::NAME if pattern.is_empty() || pattern.contains('*') => {
                Err(Error::invalid(
                    r#"a FileChanged hook names each file to watch, as in `Matcher::new(".env|app.toml")`"#,
                ))
            }
            CwdChanged::NAME | FileChanged::NAME => self.start_watcher(config, pattern),
            event => self.matcher.fault(TOOL_EVENTS.contains(&event)).map_or(Ok(()), |fault| {
                Err(Error::invalid(format!("the matcher {pattern:?} of a {event} hook {fault}")))
            }),
        }
    }

    /// Claude Code watches only for the hooks in its settings, of which an empty group is enough.
    fn start_watcher(&self, config: &mut SessionConfig, pattern: &str) -> Result<()> {
        let settings = &mut config.settings.get_or_insert_with(|| Secret(json!({}))).0;
        let groups = settings
            .as_object_mut()
            .and_then(|settings| settings.entry("hooks").or_insert(json!({})).as_object_mut())
            .and_then(|hooks| hooks.entry(self.event).or_insert(json!([])).as_array_mut())
            .ok_or_else(|| {
                Error::invalid("`hooks` in `settings` must hold a list for each event")
            })?;
        groups.push(json!({ "matcher": pattern, "hooks": [] }));
        Ok(())
    }

    pub(super) fn registration(&self, id: String) -> HookRegistration {
        let mut registration = registration(id, self.is_gate);
        // The host keeps the time. The engine's limit is for a hook that blocks its thread.
        let seconds = self.matcher.timeout.as_secs().saturating_add(10);
        registration.timeout = Some(seconds.min(LONGEST_TIMEOUT_SECONDS));
        registration.matcher = match (self.event, &self.matcher.pattern) {
            (FileChanged::NAME, Some(paths)) => Some(file_names(paths)),
            (_, pattern) => pattern.clone(),
        };
        registration
    }

    /// Calls it once `ready` is. An error blocks a gate; its cause is for the host, not the model.
    pub(super) fn call(&self, input: JsonObject, ready: impl Future + Send + 'static) -> Work {
        let (event, limit, call) = (self.event, self.matcher.timeout, self.handler.call(input));
        let began = Instant::now();
        let in_time = tokio::time::timeout(limit, ready.then(|_| call));
        let answer = in_time.map(move |answer| {
            // No timer can stop a hook that blocks its thread, but its late answer does not count.
            let answer = answer.ok().filter(|answer| answer.is_err() || began.elapsed() <= limit);
            answer
                .unwrap_or_else(|| Err(format!("it took more than {limit:?}").into()))
                .inspect_err(|error| tracing::error!(event, %error, "a hook failed"))
                .map_err(|_| "The host's hook failed.".to_owned())
        });
        if !self.matcher.is_detached {
            return answer.boxed();
        }
        async {
            // The request's own token is cancelled as soon as it has its reply.
            let context =
                CallContext { cancellation: Default::default(), ..CallContext::current() };
            tokio::spawn(CONTEXT.scope(context, answer.in_current_span()));
            Ok(json!({}))
        }
        .boxed()
    }
}

/// A hook for every occurrence, with no time limit to speak of.
pub(super) fn registration(id: impl Into<String>, is_gate: bool) -> HookRegistration {
    let mut registration = HookRegistration::default();
    registration.hook_callback_ids = vec![id.into()];
    registration.timeout = Some(LONGEST_TIMEOUT_SECONDS);
    registration.on_failure = is_gate.then(|| "block".to_owned());
    registration
}

/// The engine watches paths, but picks the hooks by the name of the file alone.
fn file_names(paths: &str) -> String {
    let names = paths.split('|').filter_map(|path| Path::new(path.trim()).file_name()?.to_str());
    format!("^({})$", names.map(regress::escape).collect::<Vec<_>>().join("|"))
}
