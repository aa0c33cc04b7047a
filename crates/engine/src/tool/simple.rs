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

/// The protocol's type for the input of the tool `$name`. If the input does not fit, it returns.
macro_rules! typed {
    ($name:ident, $input:expr) => {
        match longrein_protocol::tool::ToolInput::parse(stringify!($name), $input) {
            longrein_protocol::tool::ToolInput::$name(input) => input,
            _ => {
                let fault =
                    concat!("The input does not fit the schema of ", stringify!($name), ".");
                return Err(fault.into());
            }
        }
    };
}
pub(crate) use typed;

impl Simple {
    pub(crate) fn new(
        name: &'static str,
        purpose: &str,
        fields: Value,
        required: &[&str],
        prepare: Prepare,
    ) -> Self {
        let definition = definition(name, purpose, fields, required);
        Self { name, definition, prepare, is_offered: |_| true, runs_in_parallel: false }
    }

    pub(crate) fn offered_if(self, is_offered: fn(&Scope) -> bool) -> Self {
        Self { is_offered, ..self }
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

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(ready((self.prepare)(input, call)))
    }
}
