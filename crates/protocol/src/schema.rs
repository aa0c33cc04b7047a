//! What the API asks of a tool's schema, beyond JSON Schema itself.

use serde_json::Value;

const MAX_PROPERTY_NAME: usize = 64;

/// A property at the top of a tool's schema whose name the API refuses, along with the whole request.
///
/// It takes 1 to 64 ASCII letters, digits, `_`, `.` and `-`.
#[doc(hidden)] // Not API: it serves longrein's own crates.
pub fn refused_property(schema: &Value) -> Option<&str> {
    let is_taken = |name: &str| {
        (1..=MAX_PROPERTY_NAME).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    schema["properties"].as_object()?.keys().map(String::as_str).find(|name| !is_taken(name))
}
