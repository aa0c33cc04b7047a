//! Connections that sessions share.

use std::fmt;
use std::sync::Arc;

use longrein_protocol::SessionConfig;
use parking_lot::Mutex;
use tokio::runtime;

use crate::Error;
use crate::route::Route;

/// Nothing tells when a runtime has ended, so its pool, empty by then, leaves by age.
const MAX_POOLS: usize = 64;

/// Connections to the API, for sessions to share. Clones share them too.
///
/// It holds no credentials, costs nothing until the first request, and can be used from any number
/// of tokio runtimes.
#[derive(Clone, Default)]
pub struct Http {
    /// The most recently used is last.
    pools: Arc<Mutex<Vec<Pool>>>,
}

struct Pool {
    /// A connection is a task of the runtime that opened it, and stalls or dies with that runtime.
    runtime: runtime::Id,
    route: Route,
    client: reqwest::Client,
}

impl Http {
    /// A client for another server than the API, with the session's proxy and certificates. It
    /// follows no redirect.
    pub fn client_for(
        &self,
        config: &SessionConfig,
        url: &reqwest::Url,
    ) -> Result<reqwest::Client, Error> {
        let route = Route::new(config, url).map_err(Error::lasting)?;
        if route.holds_credentials() { route.build() } else { self.pool(&route) }
    }

    /// The current runtime's connections for `route`.
    pub(crate) fn pool(&self, route: &Route) -> Result<reqwest::Client, Error> {
        let runtime = runtime::Handle::try_current().map_err(Error::lasting)?.id();
        let mut pools = self.pools.lock();
        let found = pools.iter().rposition(|pool| pool.runtime == runtime && pool.route == *route);
        let pool = match found {
            Some(at) => pools.remove(at),
            None => Pool { runtime, route: route.clone(), client: route.build()? },
        };
        if pools.len() == MAX_POOLS {
            pools.remove(0);
        }
        let client = pool.client.clone();
        pools.push(pool);
        Ok(client)
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http").finish_non_exhaustive()
    }
}
