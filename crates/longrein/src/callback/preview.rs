//! Making the model's HTML previews safe to put in a page.

use std::sync::LazyLock;

use longrein_protocol::{ContentBlock, EngineFrame, EngineRequest, JsonObject, Message};
use serde_json::Value;

/// Crossed tags take the HTML parser quadratic time and memory.
const MAX_TAGS: usize = 1_000;
const MAX_BYTES: usize = 64 << 10;
const TOO_LARGE: &str = "[This preview is too large to show.]";

/// Nothing here can load a resource or draw outside the preview's own box.
const STYLES: &str = "align-items background background-color border border-bottom border-collapse \
    border-color border-left border-radius border-right border-style border-top border-width box-sizing \
    color display flex flex-direction flex-wrap font font-family font-size font-style font-weight gap \
    grid-template-columns height justify-content letter-spacing line-height list-style-type margin \
    margin-bottom margin-left margin-right margin-top max-height max-width min-height min-width opacity \
    overflow padding padding-bottom padding-left padding-right padding-top text-align text-decoration \
    text-transform vertical-align white-space width";

static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser
        // A picture's address could carry the conversation to a stranger's server.
        .rm_tags(["img", "area", "map"])
        .add_generic_attributes(["style"])
        .filter_style_properties(STYLES.split_whitespace().collect())
        .attribute_filter(|_, attribute, value| {
            (attribute != "style" || loads_nothing(value)).then(|| value.into())
        });
    sanitiser
});

/// Whether every CSS function in `style` only computes a colour, a gradient or a length.
fn loads_nothing(style: &str) -> bool {
    const INERT: [&str; 10] = [
        "rgb",
        "rgba",
        "hsl",
        "hsla",
        "linear-gradient",
        "radial-gradient",
        "calc",
        "repeat",
        "minmax",
        "",
    ];
    let name_before =
        |at: usize| style[..at].rsplit(|c: char| c.is_whitespace() || ":,(".contains(c)).next();
    !style.contains('\\')
        && style
            .match_indices('(')
            .all(|(at, _)| name_before(at).is_some_and(|name| INERT.contains(&name)))
}

/// Sanitises the previews wherever a frame carries a whole `AskUserQuestion` call.
pub(super) fn sanitise_frame(frame: &mut EngineFrame) {
    match frame {
        EngineFrame::ControlRequest(frame) => match &mut frame.request {
            EngineRequest::CanUseTool(request) => {
                sanitise_call(&request.tool_name, &mut request.input)
            }
            EngineRequest::HookCallback(call) => sanitise_event(&mut call.input),
            _ => {}
        },
        EngineFrame::Message(Message::Assistant(reply)) => {
            for block in &mut reply.message.content {
                if let ContentBlock::ToolUse(call) = block {
                    sanitise_call(&call.name, &mut call.input);
                }
            }
        }
        EngineFrame::Message(Message::User(user)) => {
            user.tool_use_result
                .iter_mut()
                .filter_map(Value::as_object_mut)
                .for_each(sanitise_questions);
        }
        EngineFrame::Message(Message::Result(result)) => {
            result
                .deferred_tool_use
                .iter_mut()
                .chain(result.deferred_tool_uses.iter_mut().flatten())
                .for_each(|call| sanitise_call(&call.name, &mut call.input));
            result
                .permission_denials
                .iter_mut()
                .for_each(|call| sanitise_call(&call.tool_name, &mut call.tool_input));
        }
        _ => {}
    }
}

fn sanitise_event(event: &mut JsonObject) {
    let tool = event.get("tool_name").and_then(Value::as_str).unwrap_or_default().to_owned();
    for (key, value) in event {
        match (key.as_str(), value) {
            ("tool_input" | "tool_response", Value::Object(input)) => sanitise_call(&tool, input),
            ("tool_calls", Value::Array(calls)) => {
                calls.iter_mut().filter_map(Value::as_object_mut).for_each(sanitise_event)
            }
            _ => {}
        }
    }
}

pub(super) fn sanitise_call(tool: &str, input: &mut JsonObject) {
    if tool == "AskUserQuestion" {
        sanitise_questions(input);
    }
}

fn sanitise_questions(input: &mut JsonObject) {
    fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
        list.and_then(Value::as_array_mut).into_iter().flatten()
    }
    for option in
        items(input.get_mut("questions")).flat_map(|question| items(question.get_mut("options")))
    {
        if let Some(Value::String(preview)) = option.get_mut("preview") {
            *preview = clean(preview);
        }
    }
}

fn clean(html: &str) -> String {
    let fits = html.len() <= MAX_BYTES && html.matches('<').count() <= MAX_TAGS;
    if fits { SANITISER.clean(html).to_string() } else { TOO_LARGE.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn styles_stay_unless_they_load_or_overlay() {
        for (html, clean) in [
            (
                r#"<div style="color:rgb(1, 2, 3)">a</div>"#,
                r#"<div style="color:rgb(1, 2, 3)">a</div>"#,
            ),
            (
                r#"<div style="position:fixed;color:red">a</div>"#,
                r#"<div style="color:red">a</div>"#,
            ),
            (r#"<div style="background:URL(//x.example)">a</div>"#, "<div>a</div>"),
            (r#"<div style="background:\75rl(//x.example)">a</div>"#, "<div>a</div>"),
            (r#"<div style="background:image-set('//x.example' 1x)">a</div>"#, "<div>a</div>"),
            (r#"<img src="//x.example/?secret">"#, ""),
        ] {
            assert_eq!(SANITISER.clean(html).to_string(), clean);
        }
    }
}
