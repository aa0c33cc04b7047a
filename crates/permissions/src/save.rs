//! Writes permission updates to settings files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use longrein_protocol::{Destination, JsonObject, PermissionUpdate, RulesUpdate, parse_json};
use longrein_settings::file;
use serde_json::Value;

use crate::Error;
use crate::rule::{Source, syntax};
use crate::state::{self, Places};

const MAX_FILE_MIB: u64 = 64;
const DIRECTORIES: &str = "additionalDirectories";

/// A change to one key under `permissions`.
enum Edit {
    Set(Value),
    Add(Vec<String>),
    Remove(Vec<String>),
}

pub(crate) fn save(update: &PermissionUpdate, places: &Places) -> Result<(), Error> {
    let Some((destination, key, edit)) = describe(update) else { return Ok(()) };
    change_file(destination, places, |settings| edit_permissions(settings, key, edit))
}

pub(crate) fn change_file(
    destination: &Destination,
    places: &Places,
    change: impl FnOnce(&mut JsonObject) -> io::Result<()>,
) -> Result<(), Error> {
    let file = match state::source(destination)? {
        Source::Project => places.project.join(file::PROJECT),
        Source::Local => places.project.join(file::LOCAL),
        Source::User => {
            let unknown = || Error::Unsupported("saving user settings with no home".into());
            places.config_dir.as_ref().ok_or_else(unknown)?.join(file::USER)
        }
        _ => return Ok(()),
    };
    let real = places.disk.resolve(&file);
    // The user may keep their own file behind a link, but a project must not redirect the write.
    let real = real.filter(|real| {
        *destination == Destination::UserSettings || real.starts_with(&places.project)
    });
    real.ok_or_else(|| io::Error::other("it is behind a link that cannot be followed safely"))
        .and_then(|real| rewrite(&real, change))
        .map_err(|source| Error::Save { file, source })
}

fn describe(update: &PermissionUpdate) -> Option<(&Destination, &str, Edit)> {
    fn rules(update: &RulesUpdate, edit: fn(Vec<String>) -> Edit) -> (&Destination, &str, Edit) {
        let texts = update.rules.iter().map(syntax::render).collect();
        (&update.destination, update.behavior.as_str(), edit(texts))
    }
    let texts = |dirs: &[PathBuf]| dirs.iter().map(|dir| dir.display().to_string()).collect();

    Some(match update {
        PermissionUpdate::AddRules(update) => rules(update, Edit::Add),
        PermissionUpdate::ReplaceRules(update) => rules(update, |texts| Edit::Set(texts.into())),
        PermissionUpdate::RemoveRules(update) => rules(update, Edit::Remove),
        PermissionUpdate::SetMode(update) => {
            (&update.destination, "defaultMode", Edit::Set(update.mode.as_str().into()))
        }
        PermissionUpdate::AddDirectories(update) => {
            (&update.destination, DIRECTORIES, Edit::Add(texts(&update.directories)))
        }
        PermissionUpdate::RemoveDirectories(update) => {
            (&update.destination, DIRECTORIES, Edit::Remove(texts(&update.directories)))
        }
        _ => return None,
    })
}

fn edit_permissions(settings: &mut JsonObject, key: &str, edit: Edit) -> io::Result<()> {
    let permissions = settings.entry("permissions").or_insert_with(|| JsonObject::new().into());
    let permissions = permissions.as_object_mut().ok_or_else(|| misshapen("permissions"))?;
    let slot = permissions.entry(key).or_insert_with(|| Value::Array(Vec::new()));
    // `Bash(f(x))` and `Bash(f\(x\))` are one rule.
    let is = |item: &Value, text: &str| {
        let respelled = || Some(syntax::render(&syntax::parse(item.as_str()?).ok()?));
        item == text || respelled().as_deref() == Some(text)
    };
    match (edit, slot) {
        (Edit::Set(value), slot) => *slot = value,
        (Edit::Add(texts), Value::Array(list)) => {
            for text in texts {
                if !list.iter().any(|item| is(item, &text)) {
                    list.push(text.into());
                }
            }
        }
        (Edit::Remove(texts), Value::Array(list)) => {
            list.retain(|item| !texts.iter().any(|text| is(item, text)));
        }
        _ => return Err(misshapen(key)),
    }
    Ok(())
}

fn rewrite(file: &Path, change: impl FnOnce(&mut JsonObject) -> io::Result<()>) -> io::Result<()> {
    let dir = file.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(dir)?;
    let _lock = lock(dir)?;

    let mut settings = read_json(file)?;
    change(&mut settings)?;

    let mut draft = tempfile::NamedTempFile::new_in(dir)?;
    writeln!(draft, "{}", serde_json::to_string_pretty(&settings)?)?;
    if let Ok(old) = fs::metadata(file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}

/// Keeps two sessions from each losing the other's change.
#[cfg(unix)]
fn lock(dir: &Path) -> io::Result<impl Sized> {
    let dir = File::open(dir)?;
    dir.lock()?;
    Ok(dir)
}

/// A directory cannot be locked here, so this holds only within the process.
#[cfg(not(unix))]
fn lock(_: &Path) -> io::Result<impl Sized> {
    static SAVING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    Ok(SAVING.lock())
}

/// A missing or blank file is an empty object.
pub(crate) fn read_json(file: &Path) -> io::Result<JsonObject> {
    let mut text = String::new();
    match fs::metadata(file) {
        Ok(found) if found.is_file() && found.len() <= MAX_FILE_MIB << 20 => {
            File::open(file)?.read_to_string(&mut text)?;
        }
        Ok(_) => return Err(io::Error::other(format!("not a file of up to {MAX_FILE_MIB} MiB"))),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    match text.trim_start_matches('\u{feff}') {
        text if text.trim().is_empty() => Ok(JsonObject::new()),
        text => match parse_json(text)? {
            Value::Object(object) => Ok(object),
            _ => Err(io::Error::new(ErrorKind::InvalidData, "it is not a JSON object")),
        },
    }
}

fn misshapen(key: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("its `{key}` has the wrong type"))
}
