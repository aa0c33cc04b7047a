//! The host's requests about the session's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use longrein_permissions::{Call, Policy, Verdict};
use longrein_protocol::{FileContents, FileEncoding, MessageId, RewindFilesResult};
use serde_json::{Value, json};

use super::Refusal;
use crate::agent::Scope;
use crate::blocking::unblock;
use crate::wire::record;

const DEFAULT_BYTES: u64 = 1_000_000;
const MAX_BYTES: u64 = 10_000_000;

/// Reads a file that the agent could read without asking.
pub(super) async fn read(
    scope: &Scope,
    path: &Path,
    max_bytes: Option<u64>,
    encoding: FileEncoding,
) -> Result<Value, Refusal> {
    let (abs_path, policy) = (scope.absolute(path), scope.policy.clone());
    let limit = max_bytes.unwrap_or(DEFAULT_BYTES).min(MAX_BYTES);
    let file = abs_path.clone();
    let read = unblock(move || read_start(&policy, &file, limit)).await;
    let (bytes, is_cut) = read.map_err(|error| format!("cannot read {path:?}: {error}"))?;
    let mut file = record!(FileContents { abs_path, truncated: is_cut.then_some(true) });
    if encoding == FileEncoding::Base64 {
        file.contents = base64::engine::general_purpose::STANDARD.encode(bytes);
        file.encoding = Some(encoding);
    } else {
        file.lossy = str::from_utf8(&bytes).is_err().then_some(true);
        file.contents = String::from_utf8_lossy(&bytes).into_owned();
    }
    Ok(json!(file))
}

/// Up to `limit` bytes, and whether there are more.
fn read_start(policy: &Policy, path: &Path, limit: u64) -> io::Result<(Vec<u8>, bool)> {
    let real = dunce::canonicalize(path)?;
    if let verdict @ (Verdict::Ask(_) | Verdict::Deny(_)) =
        policy.decide(&Call::read("Read", path, &real))
    {
        return Err(io::Error::other(verdict.reason().to_string()));
    }
    let metadata = real.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(real)?.take(limit).read_to_end(&mut bytes)?;
    Ok((bytes, metadata.len() > limit))
}

pub(super) fn mark_read(scope: &Scope, path: &Path, mtime: u64) -> Value {
    // The host's clock has only whole milliseconds.
    let at = Duration::from_millis(mtime).saturating_add(Duration::from_nanos(999_999));
    let modified = scope.absolute(path).metadata().and_then(|file| file.modified());
    if let (Some(at), Ok(modified)) = (UNIX_EPOCH.checked_add(at), modified)
        && modified <= at
    {
        scope.workspace.mark_read(path, at);
    }
    json!({})
}

pub(super) async fn rewind(
    scope: &Scope,
    prompt: &MessageId,
    dry_run: bool,
) -> Result<Value, Refusal> {
    let result = match &scope.workspace.config().checkpoints {
        Some(checkpoints) => checkpoints.rewind(prompt, dry_run).await,
        None => record!(RewindFilesResult {
            error: Some("file checkpointing is not enabled".to_owned())
        }),
    };
    match result.can_rewind || dry_run {
        true => Ok(json!(result)),
        false => Err(result.error.unwrap_or_default().into()),
    }
}
