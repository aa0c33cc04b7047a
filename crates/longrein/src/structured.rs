//! Answers as Rust types.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::schema::{is_tool_input, output_of};
use crate::{Error, Input, Options, Result, query};

/// Runs `input`, and returns the agent's answer as a `T`.
///
/// The model is given the schema of `T`, with its doc comments. A run that completes with no such
/// answer is [`Error::StructuredOutput`].
///
/// ```no_run
/// # async fn example() -> longrein::Result<()> {
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Review {
///     /// Whether the change can be merged.
///     approved: bool,
///     concerns: Vec<String>,
/// }
///
/// let review: Review = longrein::query_as("Review the diff", longrein::Options::new()).await?;
/// # Ok(()) }
/// ```
pub async fn query_as<T: DeserializeOwned + JsonSchema>(
    input: impl Into<Input>,
    options: Options,
) -> Result<T> {
    if options.config.output_schema.is_some() {
        return Err(Error::invalid(
            "`query_as` sets the output schema; do not set `output_schema` too",
        ));
    }
    let schema = output_of::<T>();
    // The answer is a tool's input.
    if is_tool_input(&schema) {
        return answer(input.into(), options.output_schema(schema)).await;
    }
    let options = options.output_schema(output_of::<Answer<T>>());
    answer::<Answer<T>>(input.into(), options).await.map(|answer| answer.value)
}

#[derive(Deserialize, JsonSchema)]
struct Answer<T> {
    value: T,
}

async fn answer<T: DeserializeOwned>(input: Input, options: Options) -> Result<T> {
    let result = query(input, options).await?.finish().await?;
    let parsed = match &result.structured_output {
        Some(output) => T::deserialize(output).map_err(|error| error.to_string()),
        None => Err("the model answered in plain text".to_owned()),
    };
    parsed.map_err(|reason| Error::StructuredOutput { reason, result: Box::new(result) })
}
