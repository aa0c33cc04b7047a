//! The input is a line of stream-json, from either side.

#![no_main]

use longrein_protocol::{EngineFrame, HostFrame, parse_json, repair_surrogates};
use serde_json::{Value, from_str, to_string};

libfuzzer_sys::fuzz_target!(|line: &str| {
    if from_str::<Value>(line).is_ok() {
        assert_eq!(repair_surrogates(line), line, "valid JSON needs no repair");
    }
    let is_object = parse_json::<Value>(line).is_ok_and(|json| json.is_object());
    let frame = EngineFrame::decode(line);
    assert_eq!(frame.is_ok(), is_object, "every object is a frame, and nothing else is");
    let Ok(frame) = frame else { return };
    assert_eq!(frame, parse_json(line).unwrap(), "the quick way for deltas changes nothing");

    // A repeated key makes a frame `Unknown`, and is gone once that is written.
    let line = &parse_json::<Value>(line).unwrap().to_string();
    let written = to_string(&EngineFrame::decode(line).unwrap()).unwrap();
    assert_eq!(to_string(&EngineFrame::decode(&written).unwrap()).unwrap(), written);
    let written = to_string(&parse_json::<HostFrame>(line).unwrap()).unwrap();
    assert_eq!(to_string(&parse_json::<HostFrame>(&written).unwrap()).unwrap(), written);
});
