//! From a response to text.

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;

use super::failed;
use super::html::markdown;
use crate::outcome::{Result, fail};
use crate::{fs, limits};

/// The size of the body, and its text from the character at `offset`.
pub(super) async fn read(mut response: Response, offset: usize) -> Result<(u64, String)> {
    let url = response.url().clone();
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let kind = kind.unwrap_or("text/plain").to_ascii_lowercase();
    if !["text/", "json", "xml", "javascript", "yaml", "toml"].iter().any(|k| kind.contains(k)) {
        fail!("{url} is {kind}, not text. Download it with Bash if you need it.");
    }
    let mut body = Vec::new();
    while body.len() <= limits::FETCH_BODY
        && let Some(chunk) = response.chunk().await.map_err(|error| failed(&url, &error))?
    {
        body.extend_from_slice(&chunk);
    }
    let is_cut = body.len() > limits::FETCH_BODY;
    body.truncate(limits::FETCH_BODY);
    fs::offload(move || {
        let is_html = kind.contains("html");
        let text = if is_html { markdown(&body)?.into() } else { String::from_utf8_lossy(&body) };
        Ok((body.len() as u64, window(&text, offset, is_cut)))
    })
    .await
}

fn window(text: &str, offset: usize, is_cut: bool) -> String {
    let mut characters = text.chars().skip(offset);
    let mut shown: String = characters.by_ref().take(limits::FETCH_CHARACTERS).collect();
    if characters.next().is_some() {
        let next = offset + limits::FETCH_CHARACTERS;
        shown += &format!("\n\n[The page goes on from offset {next}.]");
    } else if is_cut {
        shown += &format!("\n\n[Only the first {} bytes were fetched.]", limits::FETCH_BODY);
    } else if shown.trim().is_empty() {
        shown = "[There is no text here.]".into();
    }
    shown
}
