//! The tool through which the model gives an answer that fits a schema.

use futures_util::future::{BoxFuture, ready};
use jsonschema::Validator;
use longrein_protocol::JsonObject;
use serde_json::Value;

use super::{Access, CallContext, Invalid, Output, Prepared, Tool, foreign_definition};
use crate::agent::Scope;
use crate::error::{Error, Result};

pub(crate) const STRUCTURED_OUTPUT: &str = "StructuredOutput";

const DESCRIPTION: &str = "Hands in your final answer. A program reads it, and sees nothing else \
    that you write, so end every task by calling this once, when all other work is done.";
const ACCEPTED: &str = "The answer was accepted.";
const FAULTS_SHOWN: usize = 10;

pub(super) struct StructuredOutput {
    definition: longrein_api::Tool,
    validator: Validator,
}

impl StructuredOutput {
    pub(super) fn new(schema: &Value) -> Result<Self> {
        let invalid = |reason: &dyn std::fmt::Display| {
            Error::invalid(format!("`output_schema` cannot be used: {reason}"))
        };
        let mut schema = schema.as_object().cloned().ok_or_else(|| invalid(&"it is no object"))?;
        if schema.entry("type").or_insert("object".into()) != "object" {
            return Err(invalid(&"the answer is a tool's input, so its `type` must be `object`"));
        }
        let declares_draft = schema.contains_key("$schema");
        let mut options = jsonschema::options().should_validate_formats(false);
        if !declares_draft {
            options = options.with_draft(jsonschema::Draft::Draft7);
        }
        let validator = options.build(&schema.clone().into()).map_err(|error| invalid(&error))?;
        schema.shift_remove("$schema");
        let definition = foreign_definition(STRUCTURED_OUTPUT, DESCRIPTION, &schema.into());
        Ok(Self { definition, validator })
    }

    fn check(&self, answer: Value) -> Result<Prepared, Invalid> {
        let faults = self.validator.iter_errors(&answer).take(FAULTS_SHOWN);
        let faults: String =
            faults.map(|fault| format!("\n- at \"{}\": {fault}", fault.instance_path())).collect();
        if !faults.is_empty() {
            return Err(format!("The answer does not fit the schema. Mend it:{faults}").into());
        }
        let output = Output { answer: Some(answer), ..Output::text(ACCEPTED, ACCEPTED.into()) };
        Ok(Prepared::new(Access::Harmless, ready(output)))
    }
}

impl Tool for StructuredOutput {
    fn name(&self) -> &str {
        STRUCTURED_OUTPUT
    }

    fn definition(&self) -> longrein_api::Tool {
        self.definition.clone()
    }

    fn is_offered(&self, scope: &Scope) -> bool {
        scope.subagent.is_none()
    }

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        _: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(ready(self.check(input.clone().into())))
    }
}
