//! A process that is started before its session's directory is known.

use std::path::PathBuf;

use futures_util::FutureExt;
use longrein_protocol::{
    ClaimReply, HostRequest, JsonObject, PromptBase, Secret, SessionConfig, SessionId,
};
use tempfile::TempDir;

use super::{Claim, Warm};
use crate::connection::{Command, RequiredServers, Transcript};
use crate::controls::decode;
use crate::options::check_directory;
use crate::{Client, Error, Options, Result};

/// The settings that only make sense once the session's directory is known. The others go first,
/// because they decide which of that directory's servers and plugins start.
const AFTER_CLAIM: [&str; 6] =
    ["model", "agent", "fastMode", "permissions", "availableModels", "disableAutoMode"];
/// The settings that a running process can no longer apply in time.
const HOOK_SETTINGS: [&str; 5] = [
    "hooks",
    "disableAllHooks",
    "allowManagedHooksOnly",
    "allowedHttpHookUrls",
    "httpHookAllowedEnvVars",
];

/// Starts a process that can become a session in any directory.
///
/// All that a [`Claim`] cannot set is fixed by `options`, which cannot resume, continue or fork. The
/// spare waits in an empty directory of its own, so their paths must be absolute; behind `spawn` or
/// `transport`, it waits in `cwd`.
pub fn prewarm(options: Options) -> impl Future<Output = Result<Spare>> + Send {
    park(options).boxed()
}

async fn park(options: Options) -> Result<Spare> {
    if let Some(path) = relative_path(&options.config).filter(|_| options.is_local()) {
        return Err(Error::invalid(format!(
            "{path:?} must be absolute, since a spare starts before its directory is known"
        )));
    }
    let mut parked = options.clone();
    parked.config.await_claim = true;
    let parking = options
        .is_local()
        .then(|| TempDir::with_prefix("longrein-spare-"))
        .transpose()
        .map_err(Error::connection)?;
    if let Some(parking) = &parking {
        parked.config.cwd = Some(parking.path().to_owned());
    }
    if options.is_embedded() {
        parked.config.persist_session = Some(false);
        parked.host.session_store = None;
        // The claimed project may be the one that defines it.
        parked.config.agent = None;
    }
    Ok(Spare { client: Client::connect(parked).await?, options, _parking: parking })
}

/// A path that the engine would look for in the wrong directory.
fn relative_path(config: &SessionConfig) -> Option<&PathBuf> {
    let prompt_file = match &config.system_prompt.base {
        PromptBase::File(path) => Some(path),
        _ => None,
    };
    let lists = config.additional_directories.iter().chain(&config.mcp_config_files);
    let plugins = config.plugins.iter().map(|plugin| &plugin.path);
    let single = [&config.settings_file, &config.project_config_root, &config.debug_file];
    let mut all = lists.chain(plugins).chain(single.into_iter().flatten()).chain(prompt_file);
    all.find(|path| path.is_relative())
}

/// A started process that is no session yet. Dropping it ends the process.
#[derive(Debug)]
#[doc(alias = "SpareProcess")]
pub struct Spare {
    pub(super) client: Client,
    options: Options,
    _parking: Option<TempDir>,
}

impl Spare {
    /// Makes it a session. No prompt is sent until the whole claim is in force.
    ///
    /// After [`Error::ClaimRefused`], start the session cold with [`Claim::apply_to`].
    pub fn claim(self, claim: Claim) -> impl Future<Output = Result<Warm>> + Send {
        self.become_session(claim).boxed()
    }

    async fn become_session(self, mut claim: Claim) -> Result<Warm> {
        let Self { client, mut options, _parking } = self;
        // Starting anew is as quick as a claim could be. The spare has only checked the options.
        if options.is_embedded() {
            let id = SessionId::random();
            let session = super::startup(claim.apply_to(options).session_id(id.clone())).await?;
            session.shared.set_session_id(&id);
            return Ok(session);
        }
        if let Some(key) =
            HOOK_SETTINGS.iter().find(|key| claim.settings.changes().contains_key(**key))
        {
            return Err(Error::ClaimRefused(format!(
                "the setting {key:?} must be given to `prewarm`"
            )));
        }
        if options.is_local() {
            claim.cwd = check_directory(Some(&claim.cwd))?;
            let directories = claim.additional_directories.clone();
            options.clone().additional_directories(directories).check_project(Some(&claim.cwd))?;
        }
        options.config.cwd = Some(claim.cwd.clone());
        let transcript = Transcript::open(&mut options, None).await?;
        client.command(Command::Claimed(transcript, claim.cwd.clone())).map_err(refused)?;

        let (after, before) = claim
            .settings
            .changes()
            .clone()
            .into_iter()
            .partition(|(key, _)| AFTER_CLAIM.contains(&&**key));
        let overlay = |settings: JsonObject| {
            (!settings.is_empty()).then(|| {
                client.request(HostRequest::ApplyFlagSettings { settings: Secret(settings) })
            })
        };
        // All are sent before any is awaited, so they cost one round trip.
        let before = overlay(before);
        let claimed =
            client.request(claim.request(client.shared.initialize.sdk_mcp_servers.clone()));
        let model =
            claim.model.map(|model| client.request(HostRequest::SetModel { model: Some(model) }));
        let thinking = claim.max_thinking_tokens.map(|tokens| {
            client.request(HostRequest::SetMaxThinkingTokens {
                max_thinking_tokens: Some(Some(tokens)),
                thinking_display: None,
            })
        });
        let after = overlay(after);

        let claimed: ClaimReply = decode(claimed.await.map_err(refused)?)?;
        for overlay in before.into_iter().chain(after) {
            overlay.await.map_err(refused)?;
        }
        for (option, reply) in [("model", model), ("max_thinking_tokens", thinking)] {
            let Some(reply) = reply else { continue };
            reply.await.map_err(|error| match error {
                Error::Refused { message, .. } => Error::OptionNotApplied { option, message },
                error => refused(error),
            })?;
        }
        options.config.agents.extend(claim.agents);
        options.check_agents(&claimed.initialize)?;
        client.shared.set_session_id(&claimed.session_id);
        client.shared.update_info(|info| *info = claimed.initialize);
        RequiredServers::of(&options).connected(&client).await?;
        Ok(Warm(client))
    }

    /// Waits until the process has gone, as when it is killed while it waits.
    #[doc(alias = "exited")]
    pub async fn closed(&self) {
        _ = self.client.closed().await;
    }

    /// Ends the process, and waits until it has gone.
    pub async fn close(self) -> Result<()> {
        self.client.close().await
    }
}

fn refused(error: Error) -> Error {
    Error::ClaimRefused(match error {
        Error::Refused { message, .. } => message,
        error => error.to_string(),
    })
}
