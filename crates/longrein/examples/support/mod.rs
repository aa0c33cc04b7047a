//! Lets an example run anywhere: on the real model when `ANTHROPIC_API_KEY` is set, and otherwise on
//! a scripted one. Your own program needs none of this, and starts from
//! `Options::new().engine(Engine::Embedded)`.

use longrein::{BoxError, Engine, Options};
use longrein_testkit::{Reply, ScriptedApi, Sealed};

/// A scratch project and home, which are removed when this is dropped.
pub(crate) struct Playground {
    #[allow(dead_code, reason = "not every example has files")]
    pub(crate) files: Sealed,
    pub(crate) options: Options,
    _api: ScriptedApi,
}

/// `script` is what the scripted model says.
pub(crate) async fn playground(
    script: impl IntoIterator<Item = Reply>,
) -> Result<Playground, BoxError> {
    let api = ScriptedApi::start(script).await?;
    let files = Sealed::new(&api)?;
    let options = Options::new().engine(Engine::Embedded).cwd(files.cwd());
    let options = if std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty()) {
        options.env("CLAUDE_CONFIG_DIR", files.config_dir())
    } else {
        eprintln!("ANTHROPIC_API_KEY is not set, so the model is a scripted one.");
        options.env_clear().envs(files.env())
    };
    Ok(Playground { files, options, _api: api })
}
