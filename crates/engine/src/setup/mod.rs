//! From a configuration to a session that is ready for its first prompt.

mod limits;
mod sandbox;
mod settings;
mod supported;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use longrein_api::{Client, ModelOptions, env};
use longrein_permissions::{Policy, Setup, project_is_trusted};
use longrein_protocol::{Effort, SessionConfig, Thinking};
pub(crate) use longrein_settings::load::Places;
use longrein_tools::{Checkpoints, Environment, Sandbox, Workspace, WorkspaceConfig};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) use self::limits::Limits;
pub(crate) use self::settings::Layers;
pub(crate) use self::supported::check_settings;
use crate::Resources;
use crate::agent::{Agent, Scope};
use crate::blocking::unblock;
use crate::checklist::Checklist;
use crate::error::{Error, Result};
use crate::hooks::Hooks;
use crate::host::Host;
use crate::mcp::{Configured, Servers};
use crate::project::Project;
use crate::prompt;
use crate::session::{Ledger, Queue, Session};
use crate::subagent::Kind;
use crate::tasks::{Tasks, has_background};
use crate::tool;
use crate::transcript::{Log, Past, Store, Transcript};

const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// All that comes from the file system, which is read in one trip off the async threads.
struct Loaded {
    config: SessionConfig,
    places: Places,
    branch: Option<String>,
    policy: Policy,
    system: Vec<String>,
    project: Project,
    kind: Option<Arc<Kind>>,
    servers: Configured,
}

pub(crate) async fn build(
    config: SessionConfig,
    resources: Resources,
    host: Host,
) -> Result<(Agent, Past)> {
    supported::check_options(&config)?;
    let Loaded { config, places, branch, policy, system, project, kind, servers } =
        unblock(move || load(config)).await?;
    let loaded = project.current();
    let settings = &loaded.settings;

    let client = Client::new(&resources.http, &resources.models, &config)?;
    let mut model = model_options(&config, settings)?;
    kind.iter().for_each(|kind| kind.lead_model(&config, &mut model));
    let mut ledger = Ledger::new(config.max_budget_usd)?;
    for name in
        model.fallback_models.iter().map(|name| Some(&**name)).chain([model.model.as_deref()])
    {
        ledger.check_priced(&client.model(name)).map_err(Error::Invalid)?;
    }
    let tools = tool::built_in(&config)?;
    let env = command_environment(&config);
    let sandbox = sandbox::start(&config, &loaded, &places, &policy, &env).await?;
    let limits = Limits::new(&config.env)?;

    // Last of all that can fail, since it takes the lease.
    let host = Arc::new(host);
    let store = Store::new(&config, &places, branch, &resources, &host)?;
    let (transcript, mut past) = store.open(&config).await?;
    ledger.resume(past.cost.take());

    let workspace = workspace(&config, &places, &store, &transcript, env, sandbox, &limits);
    let keeps_prompt = config.system_prompt.snapshot != Some(false);
    let system = past.system.take().filter(|_| keeps_prompt).unwrap_or(system);
    let model_name = client.model(model.model.as_deref()).name;
    let checklist = Checklist::new(&config, &model_name, std::mem::take(&mut past.checklist));
    let abandoned = CancellationToken::new();
    let session = Arc::new(Session {
        queue: Queue::new(&config),
        mcp: Servers::new(servers, &resources.http),
        hooks: Hooks::default(),
        tools,
        tasks: Tasks::default(),
        checklist: Mutex::new(checklist),
        ledger: Mutex::new(ledger),
        denials: Mutex::default(),
        transcript: Mutex::new(Arc::new(transcript)),
        stopped: abandoned.child_token(),
        abandoned,
        limits,
        project,
        store,
        client,
        host,
        places,
        config,
    });
    session.hooks.set("settings", loaded.active_hooks());
    let log = Log::main(session.transcript());
    let max_turns = session.config.max_turns.or_else(|| kind.as_ref()?.definition.max_turns);
    let mut scope = Scope::new(session, policy, workspace, model, None);
    scope.kind = kind;
    let mut agent = Agent::new(scope, log, &system);
    agent.scope.session.mcp.attach(&agent.scope);
    agent.max_turns = max_turns;
    agent.snapshot = keeps_prompt.then_some(system);
    agent.restore(std::mem::take(&mut past.messages));
    Ok((agent, past))
}

fn load(mut config: SessionConfig) -> Result<Loaded> {
    let places = places(&config)?;
    let (cwd, settings) = (&places.cwd, Layers::load(&config, &places)?);
    supported::check_settings(&settings)?;
    let mut policy = Policy::new(permission_setup(&config, &places, &settings))?;
    let project = Project::load(&mut config, &places, settings)?;
    let kind = project.current().main_agent(&config)?;
    if let Some(kind) = &kind {
        kind.lead_prompt(&mut config);
        policy = kind.lead_policy(&policy)?;
    }
    let system = prompt::system(&config.system_prompt, cwd)?;
    let servers = Configured::load(&config, &project.current())?;
    let branch = longrein_settings::git_branch(cwd);
    Ok(Loaded { config, places, branch, policy, system, project, kind, servers })
}

/// Blocks on the file system.
pub(crate) fn permission_setup<'a>(
    config: &'a SessionConfig,
    places: &'a Places,
    settings: &'a Layers,
) -> Setup<'a> {
    let has_rules = settings.resolved.effective.get("permissions").is_some();
    Setup::new(&places.cwd, config)
        .home(places.home.as_deref())
        .config_dir(places.config_dir.as_deref())
        .settings(&settings.resolved)
        .flag_settings(&settings.flag)
        .trusted(has_rules && is_trusted(places, config))
}

fn places(config: &SessionConfig) -> Result<Places> {
    let directory = |option, path: &Path| match dunce::canonicalize(path) {
        Ok(real) if real.is_dir() => Ok(real),
        Ok(_) => Err(Error::invalid(format!("`{option}` {path:?} is not a directory"))),
        Err(error) => Err(Error::invalid(format!("`{option}` {path:?} is unusable: {error}"))),
    };
    let cwd = directory("cwd", config.cwd.as_deref().unwrap_or(Path::new(".")))?;
    let project = match &config.project_config_root {
        Some(root) => directory("project_config_root", &cwd.join(root))?,
        None => cwd.clone(),
    };
    let home = env::path(&config.env, HOME).map(|home| cwd.join(home));
    let config_dir = longrein_settings::config_dir(|name| config.env.get(name));
    let config_dir = config_dir.map(|dir| cwd.join(dir));
    // Transcripts, frames and the input of hooks hold these as JSON.
    if let Some(dir) =
        [&cwd, &project].into_iter().chain(&config_dir).find(|dir| dir.to_str().is_none())
    {
        return Err(Error::invalid(format!("the path {dir:?} is not UTF-8")));
    }
    Ok(Places { config_dir, cwd, project, home })
}

fn is_trusted(places: &Places, config: &SessionConfig) -> bool {
    let is_moved = env::path(&config.env, "CLAUDE_CONFIG_DIR").is_some();
    let dir = if is_moved { &places.config_dir } else { &places.home };
    dir.as_ref().is_some_and(|dir| project_is_trusted(&dir.join(".claude.json"), &places.cwd))
}

/// The options, then the variables, then the settings.
fn model_options(config: &SessionConfig, settings: &Layers) -> Result<ModelOptions> {
    let mut options = ModelOptions::from_config(config)?;
    options.model = options.model.or_else(|| settings.text("model").map(str::to_owned));
    options.effort = options.effort.or_else(|| settings.text("effortLevel").map(Effort::from));
    if settings.get("alwaysThinkingEnabled").is_some_and(|on| on == false) {
        options.thinking.get_or_insert(Thinking::Disabled);
    }
    Ok(options)
}

pub(crate) fn command_environment(config: &SessionConfig) -> Environment {
    let inherited = (!config.env.cleared).then(std::env::vars_os).into_iter().flatten();
    let mut variables: BTreeMap<_, _> = inherited.collect();
    for (name, value) in &config.env.changes {
        match value {
            Some(value) => variables.insert(name.clone(), value.0.clone()),
            None => variables.remove(name),
        };
    }
    match config.expose_credentials_to_tools {
        true => Environment::with_credentials(variables),
        false => variables.into_iter().collect(),
    }
}

fn workspace(
    config: &SessionConfig,
    places: &Places,
    store: &Store,
    transcript: &Transcript,
    env: Environment,
    sandbox: Option<Sandbox>,
    limits: &Limits,
) -> Workspace {
    let mut workspace = WorkspaceConfig::new(&places.cwd, store.folder.output(transcript));
    let backups = store.folder.backups(transcript);
    workspace.checkpoints = config.enable_file_checkpointing.then(|| Checkpoints::new(backups));
    (workspace.env, workspace.sandbox) = (env, sandbox);
    workspace.background = has_background(config);
    (workspace.default_timeout, workspace.max_timeout) = (limits.command, limits.longest_command);
    Workspace::new(workspace)
}

/// The text of a file that an option names.
pub(crate) fn read_text(file: &Path) -> Result<String> {
    let text = longrein_settings::read_named_file(file).map_err(Error::invalid)?;
    Ok(text.replace("\r\n", "\n"))
}
