//! The variables that commands get.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_process::{Lineage, MODEL_CREDENTIALS};
use tokio::process::Command;

/// The variables that commands get. Collecting one leaves out the model's credentials. Its clones
/// share their memory, and on Linux the last one to be dropped ends the daemons of its commands.
#[derive(Clone, Default)]
pub struct Environment {
    variables: Arc<BTreeMap<OsString, OsString>>,
    lineage: Lineage,
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    /// Of two values for one name, the later wins.
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let mut variables: BTreeMap<OsString, OsString> = variables.collect();
        variables
            .retain(|name, _| !MODEL_CREDENTIALS.iter().any(|key| name.eq_ignore_ascii_case(key)));
        Self::with_credentials(variables)
    }
}

impl Environment {
    /// Exactly these variables, even the model's credentials.
    pub fn with_credentials(variables: BTreeMap<OsString, OsString>) -> Self {
        Self { variables: Arc::new(variables), lineage: Lineage::default() }
    }

    /// Takes the variables of `other`. What earlier commands left running goes on.
    pub(crate) fn replace_variables(&mut self, other: Self) {
        self.variables = other.variables;
    }

    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub(crate) fn has_home(&self) -> bool {
        self.get("HOME").is_some()
    }

    /// Makes `path` absolute: from the home directory if it starts with `~`, otherwise from `base`.
    pub(crate) fn expand(&self, base: &Path, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.get("HOME")) {
            (Ok(rest), Some(home)) => base.join(home).join(rest),
            _ => base.join(path),
        }
    }

    /// Finds a program. Relative entries of `PATH` are skipped, since a project could fill them.
    pub(crate) fn find(&self, program: &str) -> Option<PathBuf> {
        let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        std::env::split_paths(self.get("PATH").unwrap_or_default())
            .chain(["/usr/bin".into(), "/bin".into()])
            .map(|directory| directory.join(&file))
            .find(|path| path.is_absolute() && path.is_file())
    }

    /// A command with these variables, and the one that marks its descendants.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.iter());
        self.lineage.adopt(command.as_std_mut());
        command
    }
}

/// Shows only the names, since the values can be secret.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.variables.keys()).finish()
    }
}
