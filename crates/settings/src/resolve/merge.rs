//! Lays one source's settings over another's.

use std::collections::HashSet;

use longrein_protocol::JsonObject;
use serde_json::Value;

use crate::Settings;
use crate::schema::join;

/// Keys whose value is replaced, not merged.
const WHOLE: &[&str] = &["fallbackModel", "modelPicker"];

/// Keys whose entries are each replaced, not merged.
const BY_ENTRY: &[&str] = &["extraKnownMarketplaces", "managedMcpServers"];

#[derive(Clone, Copy)]
enum Winner {
    Base,
    Added,
}

/// Objects merge by key, and lists gain the added items at their end. Otherwise `upper` wins.
pub(super) fn overlay(base: &mut Settings, upper: Settings) {
    merge("", base.json_mut(), upper.into(), Winner::Added);
}

/// As [`overlay`], but `base` wins.
pub(super) fn underlay(base: &mut Settings, lower: Settings) {
    merge("", base.json_mut(), lower.into(), Winner::Base);
}

fn merge(section: &str, base: &mut JsonObject, added: JsonObject, winner: Winner) {
    for (name, value) in added {
        let path = join(section, &name);
        let is_whole = WHOLE.contains(&path.as_str()) || BY_ENTRY.contains(&section);
        match (base.get_mut(&name), value, winner) {
            (Some(Value::Object(base)), Value::Object(added), _) if !is_whole => {
                merge(&path, base, added, winner)
            }
            (Some(Value::Array(base)), Value::Array(added), _) if !is_whole => {
                base.extend(added);
                // Equal objects, such as the same hook in two files, both stay.
                let mut seen = HashSet::new();
                base.retain(|item| {
                    item.is_object() || item.is_array() || seen.insert(item.clone())
                });
            }
            (Some(_), _, Winner::Base) => {}
            (_, value, _) => drop(base.insert(name, value)),
        }
    }
}
