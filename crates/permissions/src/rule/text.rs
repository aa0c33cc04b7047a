//! Patterns for commands, names and domains.

use url::Host;

use super::wildcard;

/// Text with wildcards. After a final ` *` or `:*`, the arguments may also be absent.
#[derive(Debug, Clone)]
pub(crate) struct TextPattern(Box<str>);

impl TextPattern {
    pub(super) fn new(text: &str) -> Self {
        Self(text.strip_suffix(":*").map_or(text.into(), |prefix| format!("{prefix} *").into()))
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        wildcard::text(&self.0, text)
            || self.0.strip_suffix(" *").is_some_and(|alone| wildcard::text(alone, text))
    }

    /// Whether it has no wildcard.
    pub(crate) fn is_exact(&self) -> bool {
        wildcard::text_tokens(&self.0).all(|token| token.is_some())
    }

    /// The characters before the first wildcard.
    pub(crate) fn head(&self) -> impl Iterator<Item = char> {
        wildcard::text_tokens(&self.0).map_while(|token| token)
    }

    /// Whether some text that starts with `start` could match.
    pub(crate) fn may_match(&self, start: &str) -> bool {
        let fits = !self.is_exact() || start.trim_end().chars().count() <= self.head().count();
        fits && self.head().zip(start.chars()).all(|(a, b)| a == b)
    }
}

/// A host's name or address, in which `*` stands for text within a label, and a leading `*.` for
/// any subdomain.
#[derive(Debug, Clone)]
pub(crate) struct DomainPattern(Box<str>);

impl DomainPattern {
    pub(super) fn new(content: &str) -> Result<Self, &'static str> {
        let domain = content.strip_prefix("domain:").ok_or("expected `domain:` and a host")?;
        let host = canonical_host(domain.trim());
        host.map(|host| Self(host.into())).ok_or("expected a host, with no scheme, port or path")
    }

    /// `host` is canonical.
    pub(crate) fn matches(&self, host: &str) -> bool {
        let open_ended = &*self.0 == "*" || self.0.starts_with("*.");
        let mut labels = host.rsplit('.');
        let mut globs = self.0.rsplit('.');
        globs.all(|glob| labels.next().is_some_and(|label| wildcard::text(glob, label)))
            && (open_ended || labels.next().is_none())
    }

    pub(crate) fn is(&self, host: &str) -> bool {
        *self.0 == *host
    }
}

/// The one spelling of a host: lower case, punycode, no final dot, addresses in standard form.
pub(crate) fn canonical_host(host: &str) -> Option<String> {
    let host = match host.parse() {
        Ok(address) => Host::Ipv6(address),
        Err(_) => Host::parse(host.trim_end_matches('.')).ok()?,
    };
    Some(match host {
        Host::Ipv6(address) if let Some(mapped) = address.to_ipv4_mapped() => mapped.to_string(),
        host => host.to_string(),
    })
}

pub(crate) fn host_of(url: &str) -> Option<String> {
    canonical_host(url::Url::parse(url).ok()?.host_str()?)
}
