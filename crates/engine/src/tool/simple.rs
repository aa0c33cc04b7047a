//! Tools whose input can be checked without waiting.

use futures_util::future::{BoxFuture, ready};
use longrein_protocol::JsonObject;
use serde_json::{Value, json};

use super::{CallContext, Invalid, Prepared, Tool};
use crate::agent::Scope;

type Prepare = fn(&JsonObject, &CallContext) -> Result<Prepared, Invalid>;

/// A [`Tool`] that is made of plain functions.
pub(crate) struct Simple {
    name: &'static str,
    definition: longrein_api::Tool,
    prepare: Prepare,
    is_offered: fn(&Scope) -> bool,
    runs_in_parallel: bool,
    /// Fields that only the host may fill in.
    hosts_fields: &'static [&'static str],
}

/// The definition of a tool whose input has these `fields`.
pub(crate) fn definition(
    name: &str,
    purpose: &str,
    fields: Value,
    required: &[&str],
) -> longrein_api::Tool {
    let schema = json!({ "type": "object", "properties": fields, "required": required });
    longrein_api::Tool::new(name, purpose, &schema)
}

impl Simple {
    pub(crate) fn new(
        name: &'static str,
        purpose: &str,
        fields: Value,
        required: &[&str],
        prepare: Prepare,
    ) -> Self {
        let definition = definition(name, purpose, fields, required);
        Self {
            name,
            definition,
            prepare,
            is_offered: |_| true,
            runs_in_parallel: false,
            hosts_fields: &[],
        }
    }

    pub(crate) fn offered_if(self, is_offered: fn(&Scope) -> bool) -> Self {
        Self { is_offered, ..self }
    }

    pub(crate) fn with_hosts_fields(self, hosts_fields: &'static [&'static str]) -> Self {
        Self { hosts_fields, ..self }
    }

    pub(crate) fn in_parallel(self) -> Self {
        Self { runs_in_parallel: true, ..self }
    }
}

impl Tool for Simple {
    fn name(&self) -> &str {
        self.name
    }

    fn definition(&self) -> longrein_api::Tool {
        self.definition.clone()
    }

    fn is_offered(&self, scope: &Scope) -> bool {
        (self.is_offered)(scope)
    }

    fn runs_in_parallel(&self, _: &JsonObject) -> bool {
        self.runs_in_parallel
    }

    fn normalize(&self, input: &mut JsonObject, _: &Scope) {
        input.retain(|name, _| !self.hosts_fields.contains(&name.as_str()));
    }

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(ready((self.prepare)(input, call)))
    }
}
