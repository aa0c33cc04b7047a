//! Brings one source's settings to the form in which Claude Code holds them.

mod hooks;
mod key;
mod keys;
mod rules;
mod shape;

use longrein_protocol::JsonObject;
use serde_json::{Value, json};

pub(crate) use key::{Key, Scope};
pub(crate) use keys::KEYS;
use shape::Shape;

use crate::{Settings, WarningKind};

/// The objects whose fields are keys in their own right, and whether each keeps unknown fields.
const SECTIONS: &[(&str, bool)] = &[
    ("permissions", true),
    ("sandbox", true),
    ("sandbox.credentials", false),
    ("sandbox.filesystem", false),
    ("sandbox.network", false),
];

/// A source that has no say on these does not even list them.
const UNLISTED: &[&str] = &["availableModelsMatch", "deniedModels", "lockedEffortLevel"];

const ALIASES: &[(&str, &str)] = &[
    ("additionalMarketplaces", "extraKnownMarketplaces"),
    ("allowedMarketplaces", "strictKnownMarketplaces"),
];

pub(crate) fn find(path: &str) -> Option<&'static Key> {
    KEYS.binary_search_by_key(&path, |key| key.path).ok().map(|at| &KEYS[at])
}

pub(crate) fn join(section: &str, name: &str) -> String {
    if section.is_empty() { name.to_owned() } else { format!("{section}.{name}") }
}

/// Removes what is invalid, and says which keys will not count as written, and why.
pub(crate) fn normalize(settings: &mut JsonObject, scope: Scope) -> Vec<(String, WarningKind)> {
    respell(settings);
    let mut normalizer = Normalizer { scope, notes: Vec::new() };
    normalizer.section("", true, settings);
    if normalizer.notes.iter().any(|(_, kind)| *kind == WarningKind::FileIgnored) {
        normalizer.notes.retain(|(_, kind)| *kind == WarningKind::FileIgnored);
        settings.clear();
    }
    normalizer.notes
}

/// Leaves only what a source of this scope has a say on.
pub(crate) fn confine(settings: &mut Settings, scope: Scope) {
    for key in KEYS.iter().filter(|key| scope < key.scope) {
        settings.remove(key.path);
    }
    for (section, _) in SECTIONS.iter().rev().filter(|(path, _)| path.starts_with("sandbox")) {
        if settings.is(section, JsonObject::new()) {
            settings.remove(section);
        }
    }
}

fn respell(settings: &mut JsonObject) {
    for (alias, name) in ALIASES {
        if let Some(value) = settings.shift_remove(*alias) {
            settings.entry(*name).or_insert(value);
        }
    }
    if let Some(mode) =
        settings.get_mut("permissions").and_then(|section| section.get_mut("defaultMode"))
        && mode == "manual"
    {
        *mode = "default".into();
    }
    if let Some(attribution) = settings.get_mut("attribution")
        && let Value::Bool(is_on) = *attribution
    {
        *attribution =
            if is_on { json!({}) } else { json!({ "commit": "", "pr": "", "sessionUrl": false }) };
    }
}

struct Normalizer {
    scope: Scope,
    notes: Vec<(String, WarningKind)>,
}

impl Normalizer {
    fn section(&mut self, section: &str, keeps_unknown: bool, fields: &mut JsonObject) {
        fields.retain(|name, value| {
            // A dot in a name does not make it a path.
            let path = if name.contains('.') { String::new() } else { join(section, name) };
            if let Some(key) = find(&path) {
                return self.key(key, value);
            }
            match (SECTIONS.iter().find(|(known, _)| *known == path), value) {
                (Some(&(_, keeps_unknown)), Value::Object(fields)) => {
                    self.section(&path, keeps_unknown, fields);
                    true
                }
                (Some(_), _) => self.leave_out(path, WarningKind::FileIgnored),
                (None, _) => {
                    keeps_unknown || self.leave_out(join(section, name), WarningKind::OutOfScope)
                }
            }
        });
    }

    /// Whether the key stays.
    fn key(&mut self, key: &Key, value: &mut Value) -> bool {
        let count = |value: &Value| value.as_array().map(Vec::len);
        let items = count(value);
        if !key.shape.admit(value) {
            if let ("sandbox.limits" | "sandbox.network.covers", Shape::OneOf([strictest, ..])) =
                (key.path, &key.shape)
            {
                *value = (*strictest).into();
                self.notes.push((key.path.into(), WarningKind::ValueReplaced));
                return true;
            }
            let kind =
                if key.is_lenient() { WarningKind::ValueIgnored } else { WarningKind::FileIgnored };
            return self.leave_out(key.path, kind);
        }
        if self.scope < key.scope {
            self.notes.push((key.path.into(), WarningKind::OutOfScope));
            return !UNLISTED.contains(&key.path);
        }
        if key.is_uninterpreted() {
            self.notes.push((key.path.into(), WarningKind::NotInterpreted));
        }
        match (key.path, &mut *value) {
            ("permissions.allow" | "permissions.ask" | "permissions.deny", Value::Array(list)) => {
                let allows = key.path == "permissions.allow";
                list.retain(|rule| rule.as_str().is_some_and(|rule| rules::is_valid(rule, allows)));
            }
            ("hooks", Value::Object(events)) => return self.hooks(events),
            _ => {}
        }
        if count(value) != items {
            self.leave_out(key.path, WarningKind::ItemsIgnored);
        }
        true
    }

    fn hooks(&mut self, events: &mut JsonObject) -> bool {
        let was_empty = events.is_empty();
        for event in hooks::remove_invalid(events) {
            let kind = if hooks::is_gate(&event) {
                WarningKind::FileIgnored
            } else {
                WarningKind::ItemsIgnored
            };
            self.leave_out(join("hooks", &event), kind);
        }
        was_empty || !events.is_empty()
    }

    /// Always false, for use in `retain`.
    fn leave_out(&mut self, path: impl Into<String>, kind: WarningKind) -> bool {
        self.notes.push((path.into(), kind));
        false
    }
}
