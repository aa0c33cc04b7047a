//! The variables of commands: the settings' `env`, and what hooks write to `CLAUDE_ENV_FILE`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use longrein_protocol::{Environment, SessionConfig};
use tempfile::TempDir;

use crate::agent::Scope;
use crate::setup::command_environment;

const ENV_FILE: &str = "CLAUDE_ENV_FILE";
const USERS_ENV_FILE: &str = "LONGREIN_USER_ENV_FILE";
const INDEX: &str = "index.sh";

/// Each hook has a file of its own, so that one cannot overwrite another's.
const READ_ALL: &str = r#"
for __file in "${LONGREIN_USER_ENV_FILE-}" "${CLAUDE_ENV_FILE%/*}"/hook-*.sh; do
    [ ! -f "$__file" ] || . "$__file"
done
"#;

/// A directory that goes when the session does.
pub(super) struct EnvFiles {
    dir: TempDir,
    count: u32,
}

impl EnvFiles {
    fn new(parent: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(parent)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let dir = builder.prefix("longrein-").tempdir_in(parent)?;
        std::fs::write(dir.path().join(INDEX), READ_ALL)?;
        Ok(Self { dir, count: 0 })
    }
}

impl Scope {
    /// The variable that gives a hook a script to write, which each later command reads first.
    pub(crate) fn new_env_file(&self) -> io::Result<(&'static str, PathBuf)> {
        let session = &self.session;
        let mut slot = session.project.env_files.lock();
        let files = match &mut *slot {
            Some(files) => files,
            none => {
                let parent = session.places.config_dir.as_ref().map(|dir| dir.join("session-env"));
                none.insert(EnvFiles::new(&parent.unwrap_or_else(std::env::temp_dir))?)
            }
        };
        files.count += 1;
        let file = files.dir.path().join(format!("hook-{:06}.sh", files.count));
        drop(slot);
        self.refresh_env();
        Ok((ENV_FILE, file))
    }

    pub(super) fn refresh_env(&self) {
        let project = &self.session.project;
        let mut config = SessionConfig::default();
        config.env.clone_from(&project.own_env);
        config.expose_credentials_to_tools = self.session.config.expose_credentials_to_tools;
        project.current().settings.apply(&mut config);
        if let Some(files) = &*project.env_files.lock() {
            redirect(&mut config.env, files.dir.path().join(INDEX).into());
        }
        self.workspace.set_env(command_environment(&config));
    }
}

fn redirect(env: &mut Environment, index: OsString) {
    env.set(USERS_ENV_FILE, env.get(ENV_FILE).unwrap_or_default());
    env.set(ENV_FILE, index);
}
