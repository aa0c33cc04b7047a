//! The sandbox of a session.

use longrein_permissions::Policy;
use longrein_protocol::SessionConfig;
use longrein_tools::{Environment, Sandbox};

use super::Places;
use crate::error::Result;
use crate::project::Snapshot;

pub(super) async fn start(
    config: &SessionConfig,
    loaded: &Snapshot,
    places: &Places,
    policy: &Policy,
    env: &Environment,
) -> Result<Option<Sandbox>> {
    let mut settings = loaded.settings.sandbox()?;
    if settings.enabled != Some(true) {
        return Ok(None);
    }
    // Sessions take hooks and servers from these, wherever they are.
    let project = [".claude", ".mcp.json"].map(|name| places.project.join(name));
    let plugins = loaded.loader.plugins().iter().map(|plugin| plugin.dirs.root.clone());
    let file = config.settings_file.iter().map(|file| places.cwd.join(file));
    let own = project.into_iter().chain(places.config_dir.clone()).chain(plugins).chain(file);
    let own = own.filter(|path| !places.cwd.starts_with(path));
    let locked = settings.filesystem.get_or_insert_default().deny_write.get_or_insert_default();
    // An absolute path may hold characters that would be taken for wildcards.
    let relative =
        |path: std::path::PathBuf| path.strip_prefix(&places.cwd).unwrap_or(&path).to_owned();
    locked.extend(own.map(|path| relative(path).to_string_lossy().into_owned()));

    let directories = policy.working_directories();
    let sandbox = Sandbox::start(&settings, &places.cwd, &directories[1..], env).await?;
    if sandbox.is_none() {
        tracing::warn!("the sandbox cannot start, and is optional: commands run without it");
    }
    Ok(sandbox)
}
