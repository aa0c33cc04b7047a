//! Hooks that are callbacks of the host.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::BoxFuture;
use longrein_protocol::{EngineRequest, HookCall, HookRegistration, JsonObject};
use longrein_settings::HookPattern;
use serde_json::Value;

use super::{DEFAULT_TIMEOUT, Failure, Handler, Hook, Reply};
use crate::agent::Scope;
use crate::host::NoAnswer;
use crate::session::Refusal;
use crate::wire::record;

/// The hooks that an `initialize` request registers.
pub(crate) fn from_host(
    registrations: BTreeMap<String, Vec<HookRegistration>>,
) -> Result<Vec<Hook>, Refusal> {
    let mut hooks = Vec::new();
    for (event, registrations) in registrations {
        for registration in registrations {
            if !super::raises(&event) {
                return Err(Refusal::unsupported(format_args!("the hook event {event}")));
            }
            let matcher = HookPattern::new(registration.matcher.as_deref())?;
            hooks.extend(registration.hook_callback_ids.into_iter().map(|id| Hook {
                event: event.clone(),
                matcher: matcher.clone(),
                timeout: registration.timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs),
                blocks_on_failure: registration.on_failure.as_deref() == Some("block"),
                handler: Box::new(Callback(id)),
            }));
        }
    }
    Ok(hooks)
}

struct Callback(String);

impl Handler for Callback {
    fn call<'a>(&'a self, input: &'a JsonObject, scope: &'a Scope) -> BoxFuture<'a, Reply> {
        let call = record!(HookCall {
            callback_id: self.0.clone(),
            tool_use_id: input.get("tool_use_id").and_then(Value::as_str).map(Into::into),
            input: input.clone(),
        });
        Box::pin(async {
            let answer = scope.session.host.ask(EngineRequest::HookCallback(call)).await;
            Reply::from(answer.map_err(|error| match error {
                NoAnswer::Refused(message) => Failure::Error(message),
                NoAnswer::Closed => Failure::Unanswered(error.to_string()),
            }))
        })
    }
}
