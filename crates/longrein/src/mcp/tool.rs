//! One in-process tool.

use std::sync::Arc;

use jsonschema::Validator;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{IntoToolResult, ToolResult};
use crate::BoxError;
use crate::callback::{Handler, Panicked};
use crate::schema::{input_of, is_tool_input, misnamed_property};

/// A tool whose schema is that of its argument, doc comments included.
///
/// The argument is a struct. What `run` returns, or the text of its error, goes to the model.
pub fn tool<A, R, F, Fut>(name: impl Into<String>, description: impl Into<String>, run: F) -> Tool
where
    A: DeserializeOwned + JsonSchema + Send + 'static,
    R: IntoToolResult + 'static,
    F: FnOnce(A) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<R, BoxError>> + Send + 'static,
{
    Tool::with_schema(name, description, input_of::<A>(), run)
}

/// A function that the model can call. Make one with [`tool()`], and serve it in a
/// [`ToolServer`](crate::ToolServer).
///
/// Arguments that do not fit the schema go back to the model, and never reach the function. Hints are
/// for the engine's scheduling and display; they grant no permission.
#[derive(Debug, Clone)]
#[doc(alias = "SdkMcpTool")]
pub struct Tool {
    definition: Value,
    validator: Result<Arc<Validator>, String>,
    handler: Handler<Value, ToolResult>,
}

impl Tool {
    /// A tool with a JSON Schema of your own, in draft 2020-12. Its argument can be a [`Value`].
    pub fn with_schema<A, R, F, Fut>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        run: F,
    ) -> Self
    where
        A: DeserializeOwned + Send + 'static,
        R: IntoToolResult + 'static,
        F: FnOnce(A) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<R, BoxError>> + Send + 'static,
    {
        let validator = match jsonschema::draft202012::new(&schema) {
            Ok(_) if !is_tool_input(&schema) => {
                Err("must take one kind of object, such as a struct with named fields".to_owned())
            }
            Ok(validator) => misnamed_property(&schema).map_or(Ok(Arc::new(validator)), Err),
            Err(error) => Err(format!("has a schema that is not valid in draft 2020-12: {error}")),
        };
        let handler = Handler::new(async move |arguments| {
            let arguments = serde_json::from_value(arguments)
                .map_err(|error| format!("Invalid arguments: {error}"))?;
            run(arguments).await?.into_tool_result()
        });
        let definition = json!({ "name": name.into(), "description": description.into(), "inputSchema": schema });
        Self { definition, validator, handler }
    }

    /// Gives it a name for people.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        self.with("annotations", "title", title.into())
    }

    /// Says that it changes nothing, so that its calls can run at the same time as others.
    #[must_use]
    #[doc(alias("readOnlyHint", "annotations"))]
    pub fn read_only(self, hint: bool) -> Self {
        self.with("annotations", "readOnlyHint", hint)
    }

    /// Says whether it may destroy data.
    #[must_use]
    pub fn destructive(self, hint: bool) -> Self {
        self.with("annotations", "destructiveHint", hint)
    }

    /// Says whether a second call with the same arguments changes nothing more.
    #[must_use]
    pub fn idempotent(self, hint: bool) -> Self {
        self.with("annotations", "idempotentHint", hint)
    }

    /// Says whether it reaches outside systems.
    #[must_use]
    pub fn open_world(self, hint: bool) -> Self {
        self.with("annotations", "openWorldHint", hint)
    }

    /// Keeps results of up to this many characters in the conversation, rather than in a file.
    /// Claude Code goes up to 500,000.
    #[must_use]
    pub fn max_result_size_chars(self, characters: u32) -> Self {
        self.with("_meta", "anthropic/maxResultSizeChars", characters)
    }

    /// Puts it in the prompt from the start, instead of behind a search.
    #[must_use]
    pub fn always_load(self, always: bool) -> Self {
        self.with("_meta", "anthropic/alwaysLoad", always)
    }

    /// Gives that search more words to find it by.
    #[must_use]
    pub fn search_hint(self, words: impl Into<String>) -> Self {
        self.with("_meta", "anthropic/searchHint", words.into())
    }

    fn with(mut self, section: &str, key: &str, value: impl Into<Value>) -> Self {
        self.definition[section][key] = value.into();
        self
    }

    pub(super) fn name(&self) -> &str {
        self.definition["name"].as_str().unwrap_or_default()
    }

    pub(super) fn definition(&self, always_load: bool) -> Value {
        if always_load {
            self.clone().always_load(true).definition
        } else {
            self.definition.clone()
        }
    }

    pub(super) fn fault(&self) -> Option<&str> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        if !is_name(self.name()) {
            return Some("must be named with letters, digits, `_` and `-`");
        }
        self.validator.as_ref().err().map(String::as_str)
    }

    pub(super) async fn call(&self, arguments: Value) -> ToolResult {
        let errors = self.validator.iter().flat_map(|validator| validator.iter_errors(&arguments));
        let problems: Vec<_> = errors
            .take(10)
            .map(|error| format!("arguments{}: {error}", error.instance_path()))
            .collect();
        if !problems.is_empty() {
            return ToolResult::error(format!("Invalid {}", problems.join("; ")));
        }
        self.handler.call(arguments).await.unwrap_or_else(|error| {
            if error.is::<Panicked>() {
                tracing::error!(tool = self.name(), "a tool panicked");
                return ToolResult::error("The tool failed unexpectedly.");
            }
            ToolResult::error(error.to_string())
        })
    }
}
