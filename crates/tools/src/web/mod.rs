//! The WebFetch tool.

mod address;
mod html;
mod page;

use std::error::Error;
use std::net::SocketAddr;
use std::time::Instant;

use longrein_protocol::tool::{WebFetchInput, WebFetchOutput};
use reqwest::Response;
use reqwest::header::{ACCEPT, LOCATION};
use url::Url;

use crate::outcome::{Failure, Result, fail, record};
use crate::{Guard, HostAccess, Outcome, fs, limits};

#[derive(Debug)]
pub(crate) struct Fetch {
    pub(crate) url: Url,
    offset: usize,
}

impl Fetch {
    pub(crate) fn new(input: &WebFetchInput) -> Result<Self> {
        let offset = input.offset.unwrap_or_default() as usize;
        Ok(Self { url: checked(Url::parse(&input.url))?, offset })
    }

    /// The output's `result` is the page itself. Answering the prompt from it is the engine's job.
    pub(crate) async fn run(self, guard: &dyn Guard) -> Result<Outcome> {
        let started = Instant::now();
        let Ok(output) = tokio::time::timeout(limits::FETCH_TIME, self.follow(guard)).await else {
            fail!("{} did not answer in {} seconds.", self.url, limits::FETCH_TIME.as_secs());
        };
        let mut output = output?;
        output.duration_ms = started.elapsed().as_millis() as u64;
        Ok(Outcome::text(output.result.clone(), output))
    }

    async fn follow(&self, guard: &dyn Guard) -> Result<WebFetchOutput> {
        let mut url = self.url.clone();
        let mut access = guard.host(&url);
        for _ in 0..=limits::FETCH_REDIRECTS {
            if access == HostAccess::Denied {
                fail!("A rule forbids fetching {url}");
            }
            let response = get(&url, access).await?;
            let status = response.status();
            let mut output = record!(WebFetchOutput {
                code: status.as_u16(),
                code_text: status.canonical_reason().unwrap_or_default(),
                url: url.as_str(),
            });
            let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
            let Some(location) = location else {
                if !status.is_success() {
                    fail!("{url} answered {status}.");
                }
                (output.bytes, output.result) = page::read(response, self.offset).await?;
                return Ok(output);
            };
            url = checked(url.join(&String::from_utf8_lossy(location.as_bytes())))?;
            access = guard.host(&url);
            if access == HostAccess::Unlisted && !self.is_approved(&url) {
                output.result =
                    format!("The page redirects to another site. To go on, fetch {url}");
                return Ok(output);
            }
        }
        fail!("{} redirects more than {} times.", self.url, limits::FETCH_REDIRECTS)
    }

    /// Whether `url` is of the call's own origin, or that origin's move to HTTPS.
    fn is_approved(&self, url: &Url) -> bool {
        (url.host(), url.port()) == (self.url.host(), self.url.port())
            && [self.url.scheme(), "https"].contains(&url.scheme())
    }
}

fn checked(url: Result<Url, url::ParseError>) -> Result<Url> {
    let url = url.map_err(|error| Failure(format!("The URL is not valid: {error}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        fail!("Only http and https addresses can be fetched.");
    }
    if !url.username().is_empty() || url.password().is_some() {
        fail!("A URL with a user name or password cannot be fetched.");
    }
    if url.as_str().len() > limits::FETCH_URL {
        fail!("The URL is over {} bytes.", limits::FETCH_URL);
    }
    Ok(url)
}

/// Resolves the host once, and connects only to the addresses that were checked. So each request
/// has a client of its own, and no proxy, which would resolve the name again.
async fn get(url: &Url, access: HostAccess) -> Result<Response> {
    let target = url.clone();
    let (addresses, client): (Vec<SocketAddr>, _) = fs::offload(move || {
        let addresses = target.socket_addrs(|| None).map_err(|error| failed(&target, &error))?;
        Ok((addresses, longrein_api::direct_client().map_err(|error| failed(&target, &error))?))
    })
    .await?;
    let host = url.host_str().unwrap_or_default();
    if access != HostAccess::Named && !addresses.iter().all(|at| address::is_public(at.ip())) {
        fail!("{host} is a private address, which is fetched only if a permission rule names it.");
    }
    let client = client
        .resolve_to_addrs(host, &addresses)
        .user_agent(concat!("longrein/", env!("CARGO_PKG_VERSION")))
        .build();
    let request = client.map_err(|error| failed(url, &error))?.get(url.clone());
    let request = request.header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.8");
    request.send().await.map_err(|error| failed(url, &error))
}

/// Names the root cause, since the outer errors say only that a request failed.
fn failed(url: &Url, mut error: &dyn Error) -> Failure {
    while let Some(source) = error.source() {
        error = source;
    }
    Failure(format!("Cannot fetch {url}: {error}"))
}
