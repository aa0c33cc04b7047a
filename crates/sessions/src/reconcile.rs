//! Compares two copies of a session, to find what each lacks.
//!
//! They cannot be compared line by line. Claude Code mirrors every link of the conversation, in
//! order, but only some of its bookkeeping, and labels are added to either copy alone.

use std::collections::{BTreeSet, HashMap};

use crate::blocking::unblock;
use crate::entry::Entry;
use crate::error::Result;
use crate::key::{Part, SessionKey};
use crate::row::kind;
use crate::sessions::Sessions;
use crate::store;

/// Claude Code's log of its requests to the model, which is bulky and which it does not mirror.
const REQUEST_LOG: [&str; 3] = ["api-request", "api-request-blob", "api-request-shape"];

/// Picks, from the entries of one transcript in order, those that are worth copying.
#[derive(Debug, Default)]
pub(crate) struct Sieve {
    title: Option<String>,
    tag: Option<String>,
}

impl Sieve {
    pub(crate) fn passes(&mut self, entry: &Entry) -> bool {
        let row = entry.row();
        let (known, stated) = match row.kind() {
            kind::TITLE => (&mut self.title, row.custom_title.text()),
            kind::TAG => (&mut self.tag, row.tag.text()),
            other => return !REQUEST_LOG.contains(&other),
        };
        // Claude Code repeats the labels that it knows, which would undo a rename in the store.
        std::mem::replace(known, stated) != *known
    }
}

/// How the local copy of one part differs from the stored one.
#[derive(Debug, Default)]
pub(crate) struct Difference {
    /// What the store should gain.
    pub(crate) upload: Vec<Entry>,
    /// What the local copy should gain, or if it has diverged, what should replace it.
    pub(crate) download: Vec<Entry>,
    /// Each has messages that the other lacks.
    pub(crate) diverged: bool,
    /// Has seen the local copy as it will be after the download.
    pub(crate) sieve: Sieve,
}

/// A session in one store.
pub(crate) type Copy<'a> = (&'a Sessions, &'a SessionKey);

/// Every part that either copy has, the main one first.
pub(crate) async fn parts(copies: [Copy<'_>; 2]) -> Result<BTreeSet<Part>> {
    let mut parts = BTreeSet::from([Part::MAIN]);
    for (sessions, key) in copies {
        parts.extend(sessions.store.parts(key).await?);
    }
    Ok(parts)
}

pub(crate) async fn compare([local, stored]: [Copy<'_>; 2], part: &Part) -> Result<Difference> {
    let local = store::load(&*local.0.store, local.1, part).await?;
    let stored = store::load(&*stored.0.store, stored.1, part).await?;
    let difference = if part.is_metadata() { of_metadata } else { of_transcripts };
    unblock(move || Ok(difference(local, stored))).await
}

fn of_transcripts(mut local: Vec<Entry>, mut stored: Vec<Entry>) -> Difference {
    let (mut sieve, mut stored_sieve) = (Sieve::default(), Sieve::default());
    local.retain(|entry| sieve.passes(entry));
    stored.retain(|entry| stored_sieve.passes(entry));

    let (local_links, stored_links) = (links(&local), links(&stored));
    let shared = local_links.iter().zip(&stored_links).take_while(|(a, b)| a.1 == b.1).count();
    let (local_is_ahead, store_is_ahead) =
        (local_links.len() > shared, stored_links.len() > shared);
    if local_is_ahead && store_is_ahead {
        return Difference {
            download: stored,
            diverged: true,
            sieve: stored_sieve,
            upload: vec![],
        };
    }
    let tail = |links: &[(usize, &str)]| links[..shared].last().map_or(0, |(at, _)| at + 1);
    let (local, stored) = (&local[tail(&local_links)..], &stored[tail(&stored_links)..]);
    let download = without(stored, local);
    download.iter().for_each(|entry| _ = sieve.passes(entry));
    // Bookkeeping that was left behind is out of date once the conversation has gone on elsewhere.
    let upload = if store_is_ahead { Vec::new() } else { without(local, stored) };
    Difference { upload, download, diverged: false, sieve }
}

/// Only the last entry counts. A local one that the store has never held is the newer.
fn of_metadata(mut local: Vec<Entry>, stored: Vec<Entry>) -> Difference {
    let local = local.pop();
    let fields = local.as_ref().and_then(|entry| entry.to_object().ok());
    match (stored.iter().rposition(|entry| entry.to_object().ok() == fields), local) {
        (None, Some(local)) => Difference { upload: vec![local], ..Difference::default() },
        (known, _) => {
            let newer = stored.into_iter().skip(known.map_or(0, |at| at + 1));
            Difference { download: newer.last().into_iter().collect(), ..Difference::default() }
        }
    }
}

/// The place and id of each link of the conversation.
fn links(entries: &[Entry]) -> Vec<(usize, &str)> {
    entries.iter().enumerate().filter_map(|(at, entry)| Some((at, entry.row().link()?))).collect()
}

/// `entries`, less one for each equal entry of `others`.
fn without(entries: &[Entry], others: &[Entry]) -> Vec<Entry> {
    if entries.is_empty() || others.is_empty() {
        return entries.to_vec();
    }
    // The file and the wire escape some characters differently, so entries are written anew.
    let normal = |entry: &Entry| entry.to_object().map_or_else(|_| entry.clone(), Entry::from);
    let mut unmatched = HashMap::<Entry, usize>::new();
    others.iter().for_each(|entry| *unmatched.entry(normal(entry)).or_default() += 1);
    let is_extra = |entry: &&Entry| match unmatched.get_mut(&normal(entry)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    entries.iter().filter(is_extra).cloned().collect()
}
