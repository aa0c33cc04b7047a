//! Whether Claude Code can read the files that it will load. It skips or garbles the others without
//! a word, and their deny rules with them.

use std::path::Path;

use longrein_protocol::SettingSource;

use crate::disk::{self, Walk};
use crate::git::Checkout;
use crate::{Error, Settings, WarningKind, file};

/// The keys that keep an agent from doing something.
const GUARDS: [&str; 2] = ["permissions.deny", "permissions.ask"];

/// Checks that these sources' settings, servers, instructions, agents and skills can be read, and
/// that no deny or ask rule among them would be dropped. `None` stands for every source.
///
/// # Errors
///
/// The first file that is not UTF-8, is past a limit, is not the JSON that it should be, or has an
/// invalid value that would void such a rule.
pub fn check_files(
    project_dir: &Path,
    config_dir: Option<&Path>,
    sources: Option<&[SettingSource]>,
) -> Result<(), Error> {
    let loads = |source| sources.is_none_or(|sources| sources.contains(&source));
    let cwd = project_dir.canonicalize().map_err(|error| Error::unreadable(project_dir, error))?;
    let root = Checkout::around(&cwd)?.map(|checkout| checkout.root);
    if let Some(dir) = config_dir.filter(|_| loads(SettingSource::User)) {
        check_settings(&dir.join(file::USER))?;
        check_pages(dir)?;
    }
    if loads(SettingSource::Project) {
        check_settings(&cwd.join(file::PROJECT))?;
        for dir in cwd.ancestors() {
            disk::read_json(&dir.join(".mcp.json"))?;
            check_text(&dir.join("CLAUDE.md"))?;
            if root.as_ref().is_none_or(|root| dir.starts_with(root)) {
                disk::claude_dir(dir, config_dir)?.as_deref().map(check_pages).transpose()?;
            }
        }
    }
    if loads(SettingSource::Local) {
        for dir in [&cwd].into_iter().chain(root.iter().filter(|root| **root != cwd)) {
            check_settings(&dir.join(file::LOCAL))?;
        }
        cwd.ancestors().try_for_each(|dir| check_text(&dir.join("CLAUDE.local.md")))?;
    }
    Ok(())
}

/// A newer Claude Code may know more values than this crate, so only a lost rule is an error.
fn check_settings(file: &Path) -> Result<(), Error> {
    let Some(settings) = disk::read_json(file)?.map(Settings::from) else { return Ok(()) };
    let has_guards = GUARDS.iter().any(|key| settings.get(key).is_some());
    let mut fatal = settings.warnings().into_iter().filter_map(|warning| {
        let voids_all = has_guards && warning.kind == WarningKind::FileIgnored;
        warning.key.filter(|key| voids_all || GUARDS.contains(&key.as_str()))
    });
    fatal.next().map_or(Ok(()), |key| Err(Error::invalid(file, key)))
}

/// Checks the Markdown in a Claude directory.
fn check_pages(claude: &Path) -> Result<(), Error> {
    let mut walk = Walk::default();
    let mut pages = vec![claude.join("CLAUDE.md")];
    for dir in ["agents", "commands", "output-styles", "rules"] {
        pages.extend(walk.markdown_below(&claude.join(dir))?);
    }
    pages.extend(walk.skills(&claude.join("skills"))?);
    pages.iter().try_for_each(|page| check_text(page))
}

fn check_text(file: &Path) -> Result<(), Error> {
    if file.is_file() { disk::read_text(file).map(drop) } else { Ok(()) }
}
