//! One session's access to the API.

use std::sync::Arc;

use longrein_protocol::SessionConfig;
use serde::Deserialize;

use crate::endpoint::{Endpoint, plain_body};
use crate::request::Purpose;
use crate::retry::Retries;
use crate::{ConfigError, Error, Http, Model, Models, ReplyStream, Request, env};

const DEFAULT_MAX_RETRIES: u32 = 10;

const ALIAS_VARIABLES: [(&str, &str); 4] = [
    ("fable", "ANTHROPIC_DEFAULT_FABLE_MODEL"),
    ("opus", "ANTHROPIC_DEFAULT_OPUS_MODEL"),
    ("sonnet", "ANTHROPIC_DEFAULT_SONNET_MODEL"),
    ("haiku", "ANTHROPIC_DEFAULT_HAIKU_MODEL"),
];

/// One session's access to the API. Clones are cheap, and `Debug` shows no credential.
#[derive(Debug, Clone)]
pub struct Client {
    pub(crate) endpoint: Arc<Endpoint>,
    pub(crate) max_retries: u32,
    models: Models,
}

impl Client {
    /// Reads a session's options and its environment. Nothing is sent yet.
    ///
    /// | Variable | Meaning |
    /// |---|---|
    /// | `ANTHROPIC_AUTH_TOKEN`, else `ANTHROPIC_API_KEY` | A bearer token, or an API key |
    /// | `ANTHROPIC_BASE_URL` | The API's address |
    /// | `ANTHROPIC_CUSTOM_HEADERS` | More headers, a `Name: Value` a line |
    /// | `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY`, `NO_PROXY` | An HTTP proxy; lower case wins |
    /// | `NODE_EXTRA_CA_CERTS` | A PEM file of roots to trust beside the system's |
    /// | `ANTHROPIC_DEFAULT_OPUS_MODEL` and its like | The model behind an alias |
    /// | `CLAUDE_STREAM_IDLE_TIMEOUT_MS` | The longest silence in a reply: 5 minutes |
    /// | `API_TIMEOUT_MS` | The wait for a reply to begin: that silence if set, else 10 minutes |
    /// | `CLAUDE_CODE_MAX_RETRIES` | Retries for each model: 10 |
    ///
    /// The typed options of `config` take precedence over the last three.
    pub fn new(http: &Http, models: &Models, config: &SessionConfig) -> Result<Self, ConfigError> {
        let endpoint = Arc::new(Endpoint::new(http, config)?);
        let max_retries = env::option_or(config.api_max_retries, || {
            env::number(&config.env, "CLAUDE_CODE_MAX_RETRIES")
        })?;
        let mut models = models.clone();
        for (alias, variable) in ALIAS_VARIABLES {
            if let Some(name) = env::text(&config.env, variable) {
                models.set_alias(alias, name);
            }
        }
        Ok(Self { endpoint, max_retries: max_retries.unwrap_or(DEFAULT_MAX_RETRIES), models })
    }

    /// The table of models, with this session's aliases.
    pub fn models(&self) -> &Models {
        &self.models
    }

    /// The model that a name or alias selects, or the default one.
    pub fn model(&self, name: Option<&str>) -> Model {
        self.models.resolve(name.unwrap_or("default"))
    }

    /// Asks for a reply. The request is sent when the stream is first read.
    pub fn stream(&self, request: Request) -> ReplyStream {
        ReplyStream::new(self.clone(), request)
    }

    /// The input tokens that `request` would take. Retries are not reported, and no fallback model
    /// is tried.
    pub async fn count_tokens(&self, request: &Request) -> Result<u64, Error> {
        let model = self.model(request.options.model.as_deref());
        let mut retries = Retries::new(self.max_retries);
        loop {
            match self.count_once(request, &model).await {
                Ok(tokens) => return Ok(tokens),
                Err(error) => tokio::time::sleep(retries.after(error, false)?.delay).await,
            }
        }
    }

    async fn count_once(&self, request: &Request, model: &Model) -> Result<u64, Error> {
        #[derive(Deserialize)]
        struct Count {
            input_tokens: u64,
        }

        let (body, betas) = request.render(model, Purpose::Count);
        let mut response = self.endpoint.post("/v1/messages/count_tokens", &betas, body).await?;
        let count: Count = serde_json::from_str(&plain_body(&mut response).await?)
            .map_err(|_| Error::lasting("the response is not a count of tokens"))?;
        Ok(count.input_tokens)
    }
}
