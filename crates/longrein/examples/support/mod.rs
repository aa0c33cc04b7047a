//! Lets an example run anywhere: on the real model when `ANTHROPIC_API_KEY` is set, and otherwise on
//! a scripted one. Your own program needs none of this, and starts from
//! `Options::new().engine(Engine::Embedded)`.

#![allow(dead_code, reason = "each example uses its own part of this")]

use longrein::{BoxError, Engine, Options};
use longrein_testkit::{Reply, ScriptedApi, Sealed};

/// A scratch project and home, which are removed when this is dropped.
pub(crate) struct Playground {
    pub(crate) files: Sealed,
    /// The scripted model.
    pub(crate) api: ScriptedApi,
}

/// `script` is what the scripted model says.
pub(crate) async fn playground(
    script: impl IntoIterator<Item = Reply>,
) -> Result<Playground, BoxError> {
    let api = ScriptedApi::start(script).await?;
    Ok(Playground { files: Sealed::new(&api)?, api })
}

impl Playground {
    /// A session in the scratch project, on the real model if there is a key for it.
    pub(crate) fn options(&self) -> Options {
        if std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty()) {
            return self.in_project().env("CLAUDE_CONFIG_DIR", self.files.config_dir());
        }
        eprintln!("ANTHROPIC_API_KEY is not set, so the model is a scripted one.");
        self.scripted_options()
    }

    /// The same, always on the scripted model.
    pub(crate) fn scripted_options(&self) -> Options {
        self.in_project().env_clear().envs(self.files.env())
    }

    fn in_project(&self) -> Options {
        Options::new().engine(Engine::Embedded).cwd(self.files.cwd())
    }
}
