//! A sample of each kind of `SDKMessage`, and frames that a later engine might send.

use longrein_protocol::{EngineFrame, JsonObject, Message};
use serde_json::{Value, json};

use crate::{has_unknown, round_trip};

fn samples() -> JsonObject {
    serde_json::from_str(include_str!("kinds.json")).unwrap()
}

fn message(frame: &Value) -> Message {
    match round_trip(&frame.to_string()) {
        EngineFrame::Message(message) => message,
        other => panic!("{other:?} is not a message"),
    }
}

#[test]
fn each_kind_decodes_to_its_own_variant_with_every_field_typed() {
    for (kind, sample) in samples() {
        let (tag, decoded) = match message(&sample) {
            Message::System(system) => (&sample["subtype"], format!("{system:?}")),
            other => (&sample["type"], format!("{other:?}")),
        };
        let variant = decoded.split('(').next().unwrap().to_lowercase();
        assert_eq!(variant, tag.as_str().unwrap().replace('_', ""), "{kind}");
        assert!(!has_unknown(&decoded) && !decoded.contains("Extra(Some"), "{decoded}");
    }
}

#[test]
fn a_new_field_is_kept_on_each_kind() {
    for (kind, mut sample) in samples() {
        sample["novelty"] = json!({ "depth": [1.5, "two"] });
        assert!(!has_unknown(&message(&sample)), "{kind}");
    }
}

#[test]
fn each_kind_is_kept_whichever_field_is_retyped_or_missing() {
    for sample in samples().values() {
        for field in sample.as_object().unwrap().keys() {
            let mut changed = sample.clone();
            changed[field] = json!([[true]]);
            assert!(has_unknown(&message(&changed)), "{changed}");
            changed.as_object_mut().unwrap().remove(field);
            message(&changed);
        }
    }
}

#[test]
fn a_new_block_event_or_keyword_is_unknown_only_in_its_own_place() {
    for (kind, place) in [
        ("SDKAssistantMessage", "/message/content/0/type"),
        ("SDKPartialAssistantMessage", "/event/type"),
        ("SDKPartialAssistantMessage", "/event/delta/type"),
        ("SDKResultMessage", "/subtype"),
        ("SDKResultMessage", "/stop_reason"),
        ("SDKSystemMessage", "/permissionMode"),
        ("SDKStatusMessage", "/subtype"),
    ] {
        let mut sample = samples()[kind].clone();
        *sample.pointer_mut(place).unwrap() = json!("novelty");
        let decoded = message(&sample);
        assert!(has_unknown(&decoded) && !matches!(decoded, Message::Unknown(_)), "{decoded:?}");
    }
}

#[test]
fn a_new_message_is_kept_whole() {
    let frame = json!({ "type": "novelty", "size": 2 });
    assert_eq!(message(&frame), Message::Unknown(frame));
}

#[test]
fn a_new_request_keeps_its_id_so_that_it_can_be_answered() {
    let line = r#"{"type":"control_request","request_id":"7","request":{"subtype":"novelty"}}"#;
    let EngineFrame::ControlRequest(request) = round_trip(line) else { panic!("not a request") };
    assert_eq!(request.request_id.as_str(), "7");
}

#[test]
fn only_an_object_is_a_frame() {
    for line in ["null", "7", r#""text""#, "[]", r#"["keep_alive"]"#, r#"{"type":"#, "a log line"] {
        assert!(EngineFrame::decode(line).is_err(), "{line}");
    }
}
