//! JSON Schemas in the forms that Claude Code and the API take.
//!
//! The API reads a tool's schema as draft 2020-12. Claude Code reads an output schema as draft 7 and
//! then sends it as a tool's, so that one must be valid in both.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::{Error, Result};

/// The keywords of draft 7, and the few later ones that Claude Code allows.
const KEYWORDS: &str = "$comment $defs $id $ref $schema additionalItems additionalProperties allOf \
    anyOf const contains contentEncoding contentMediaType contentSchema default definitions \
    dependencies deprecated description else enum examples exclusiveMaximum exclusiveMinimum format \
    if items maxItems maxLength maxProperties maximum minItems minLength minProperties minimum \
    multipleOf not nullable oneOf pattern patternProperties properties propertyNames readOnly \
    required then title type uniqueItems writeOnly";

/// The schema of a tool that takes a `T`.
pub(crate) fn input_of<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>().to_value()
}

/// The schema of an answer that is a `T`.
pub(crate) fn output_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(describe_tuple));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// The API takes only an object, with no alternatives at the top.
pub(crate) fn is_tool_input(schema: &Value) -> bool {
    schema["type"] == "object"
        && ["oneOf", "anyOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none())
}

/// Why the API would refuse every request that offers a tool with this schema.
pub(crate) fn misnamed_property(schema: &Value) -> Option<String> {
    let name = longrein_protocol::refused_property(schema)?;
    Some(format!("has the property {name:?}; a name is 1 to 64 letters, digits, `_`, `.` and `-`"))
}

/// The two drafts share no way to write a tuple, so its order is given in words.
fn describe_tuple(schema: &mut Schema) {
    let Some(items) = schema.get_mut("items").filter(|items| items.is_array()) else { return };
    let order = format!("Its items are, in this order: {items}");
    *items = json!({ "anyOf": items.take() });
    let description = match schema.get("description").and_then(Value::as_str) {
        Some(own) => format!("{own}\n\n{order}"),
        None => order,
    };
    schema.insert("description".to_owned(), description.into());
}

/// Refuses a schema that Claude Code would drop without a word, before that costs a model request.
pub(crate) fn check_output(schema: &Value) -> Result<()> {
    let refuse = |fault: String| Error::invalid(format!("`output_schema` cannot be used: {fault}"));
    if let Some(fault) = misnamed_property(schema) {
        return Err(refuse(format!("it {fault}")));
    }
    let mut schema = Schema::try_from(schema.clone()).map_err(|error| refuse(error.to_string()))?;
    schema.remove("$schema");
    let mut fault = None;
    RecursiveTransform(|part: &mut Schema| fault = fault.take().or_else(|| fault_in(part)))
        .transform(&mut schema);
    let invalid =
        || jsonschema::draft7::new(schema.as_value()).err().map(|error| error.to_string());
    fault.or_else(invalid).map_or(Ok(()), |fault| Err(refuse(fault)))
}

fn fault_in(schema: &Schema) -> Option<String> {
    let is_known = |key: &&String| KEYWORDS.split_whitespace().any(|known| known == *key);
    if let Some(key) = schema.as_object()?.keys().find(|key| !is_known(key)) {
        return Some(format!("{key:?} is not a keyword of JSON Schema draft 7"));
    }
    let pattern = schema.get("pattern")?.as_str()?;
    let error = regress::Regex::with_flags(pattern, "u").err()?;
    Some(format!("{pattern:?} is not a JavaScript regular expression: {error}"))
}
