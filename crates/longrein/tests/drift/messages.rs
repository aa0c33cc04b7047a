use longrein::protocol::{EngineFrame, JsonObject};
use longrein::{Message, SystemMessage};

use crate::assert_no_drift;
use crate::declarations::Declarations;

const SAMPLES: &str = include_str!("../../../protocol/tests/frames/kinds.json");

#[test]
fn message_kinds() {
    let sdk = Declarations::sdk();
    let samples: JsonObject = serde_json::from_str(SAMPLES).unwrap();
    let covered: Vec<_> = samples.keys().map(String::as_str).collect();
    assert_no_drift(&sdk.alternatives("type SDKMessage"), &covered, &[]);

    for (kind, sample) in &samples {
        for tag in ["type", "subtype"] {
            if let Some(declared) = sdk.literal(&format!("type {kind}"), tag) {
                assert_eq!(sample[tag], declared, "the {tag} of {kind}");
            }
        }
        let frame = EngineFrame::decode(&sample.to_string()).unwrap();
        let EngineFrame::Message(message) = frame else { panic!("{kind} is not a message") };
        let is_unknown =
            matches!(message, Message::Unknown(_) | Message::System(SystemMessage::Unknown(_)));
        assert!(!is_unknown, "{kind} does not decode");
    }
}
