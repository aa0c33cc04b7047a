//! Why a session could not start.

use longrein_api::ConfigError;
use longrein_tools::SandboxError;

/// Why a session could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option, a setting or a variable asks for something that this engine does not do.
    #[error("the embedded engine does not support `{option}`: {reason}")]
    Unsupported {
        /// Its name.
        option: &'static str,
        /// What is missing.
        reason: &'static str,
    },
    /// An option that this engine has names something that it lacks.
    #[error("the embedded engine does not support {value} in `{option}`")]
    UnsupportedValue {
        /// The option's name.
        option: &'static str,
        /// What is missing.
        value: String,
    },
    /// The configuration cannot be used, for this reason.
    #[error("{0}")]
    Invalid(String),
    /// The transcript could not be found, read or claimed.
    #[error(transparent)]
    Sessions(#[from] longrein_sessions::Error),
    /// What is configured on disk could not be read.
    #[error(transparent)]
    Settings(#[from] longrein_settings::Error),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn invalid(reason: impl ToString) -> Self {
        Self::Invalid(reason.to_string())
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        match error {
            ConfigError::Unsupported { variable, .. } => {
                Self::Unsupported { option: variable, reason: "it needs the CLI engine" }
            }
            error => Self::invalid(error),
        }
    }
}

impl From<SandboxError> for Error {
    fn from(error: SandboxError) -> Self {
        match error {
            SandboxError::Unsupported(value) => Self::UnsupportedValue { option: "sandbox", value },
            error => Self::invalid(error),
        }
    }
}

impl From<longrein_permissions::Error> for Error {
    fn from(error: longrein_permissions::Error) -> Self {
        match error {
            longrein_permissions::Error::Unsupported(value) => {
                Self::UnsupportedValue { option: "permissions", value }
            }
            error => Self::invalid(error),
        }
    }
}
