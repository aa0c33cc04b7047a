//! Whether a project's files can be loaded without trusting whoever wrote them.

mod inert;

use std::path::Path;

use crate::disk::Walk;
use crate::git::Checkout;
use crate::{Document, Error, disk, file};

/// Checks that nothing Claude Code loads from a project can run a program or widen permissions.
///
/// `project_dir` is the session's working directory. `config_dir` is the user's own Claude
/// directory: its files are not the project's, even where the project is the home directory.
///
/// # Errors
///
/// [`Error::Untrusted`] names the first key that is not known to be inert. A file that cannot be
/// read or parsed is an error too, since it could hide one.
pub fn check_project(project_dir: &Path, config_dir: Option<&Path>) -> Result<(), Error> {
    let cwd = project_dir.canonicalize().map_err(|error| Error::unreadable(project_dir, error))?;
    let checkout = Checkout::around(&cwd)?;
    let root = checkout.as_ref().map(|checkout| checkout.root.as_path());
    let main_root = checkout.as_ref().map(Checkout::main_root).transpose()?.flatten();
    let mut walk = Walk::default();
    let tracked = checkout.as_ref().map(Checkout::tracked).transpose()?.unwrap_or_default();

    let in_checkout =
        cwd.ancestors().take_while(|dir| root.is_none_or(|root| dir.starts_with(root)));
    for dir in in_checkout.chain(main_root.as_deref()) {
        let Some(claude) = disk::claude_dir(dir, config_dir)? else { continue };
        if dir == cwd {
            // Claude Code ignores this file's allow rules until the user has trusted the project.
            check_settings(&dir.join(file::PROJECT), || Ok(false))?;
        }
        if dir == cwd || Some(dir) == root || Some(dir) == main_root.as_deref() {
            let local = dir.join(file::LOCAL);
            check_settings(&local, || match Checkout::around(dir)? {
                Some(main) if Some(&*main.root) != root => Ok(main.tracked()?.covers(&local)),
                _ => Ok(tracked.covers(&local)),
            })?;
        }
        walk.markdown_below(&claude.join("agents"))?.iter().try_for_each(|f| check_agent(f))?;
        walk.markdown_below(&claude.join("commands"))?.iter().try_for_each(|f| check_prompt(f))?;
        check_skills(&mut walk, &claude)?;
    }

    for dir in cwd.ancestors() {
        let file = dir.join(".mcp.json");
        let config = disk::read_json(&file)?;
        report(&file, config.as_ref().and_then(inert::finding_in_mcp_config))?;
    }

    // A subdirectory's skills load once the agent reads a file in it. The index knows of them, and
    // is far cheaper than a walk of the tree.
    for dir in tracked.projects().into_iter().filter(|&dir| dir != cwd && dir.starts_with(&cwd)) {
        if let Some(claude) = disk::claude_dir(dir, config_dir)? {
            check_skills(&mut walk, &claude)?;
        }
    }
    Ok(())
}

fn check_skills(walk: &mut Walk, claude: &Path) -> Result<(), Error> {
    for page in walk.skills(&claude.join("skills"))? {
        let plugin = page.with_file_name(".claude-plugin");
        report(&plugin, disk::is_dir(&plugin)?.then_some("plugin"))?;
        check_prompt(&page)?;
    }
    Ok(())
}

fn check_settings(
    file: &Path,
    distrust_allow_rules: impl FnOnce() -> Result<bool, Error>,
) -> Result<(), Error> {
    let Some(settings) = disk::read_json(file)? else { return Ok(()) };
    report(file, inert::finding_in_settings(&settings))?;
    let allows = inert::has_allow_rules(&settings) && distrust_allow_rules()?;
    report(file, allows.then_some("permissions.allow"))
}

fn check_agent(file: &Path) -> Result<(), Error> {
    report(file, Document::read(file)?.as_ref().and_then(inert::finding_in_front_matter))
}

/// Checks a skill or a command.
fn check_prompt(file: &Path) -> Result<(), Error> {
    let Some(document) = Document::read(file)? else { return Ok(()) };
    report(file, inert::finding_in_front_matter(&document))?;
    report(file, inert::inline_shell(&document))
}

fn report(file: &Path, finding: Option<impl Into<String>>) -> Result<(), Error> {
    finding.map_or(Ok(()), |key| Err(Error::Untrusted { file: file.to_owned(), key: key.into() }))
}
