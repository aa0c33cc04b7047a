//! Folds a transcript into the little that a list needs.

use longrein_protocol::{JsonObject, PermissionMode, ToolUseBlock, ToolUseId};
use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::info::{DeferredCall, SessionInfo};
use crate::prompt::{Headline, headline};
use crate::row::{Row, kind};
use crate::store::Listing;
use crate::time;

/// A digest of a main transcript, which lets a store list sessions without reading them.
///
/// A store starts from the default, calls [`add`](Self::add) with each entry of
/// [`Part::MAIN`](crate::Part::MAIN) in order, and saves the result with serde.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    custom_title: Option<String>,
    ai_title: Option<String>,
    generated_summary: Option<String>,
    first_prompt: Option<String>,
    first_command: Option<String>,
    last_prompt: Option<String>,
    has_image: bool,
    tag: Option<String>,
    cost_usd: Option<f64>,
    git_branch: Option<String>,
    cwd: Option<String>,
    created_at: Option<String>,
    archived: bool,
    origin: Option<Origin>,
    last_reply: Option<String>,
    deferred: Vec<DeferredCall>,
}

/// Who started the session.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Person,
    Program,
    Subagent,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Deferral {
    #[serde(rename = "toolUseID")]
    id: ToolUseId,
    tool_name: String,
    tool_input: JsonObject,
    permission_mode: Option<PermissionMode>,
}

impl Summary {
    /// Takes in the next entry.
    pub fn add(&mut self, entry: &Entry) {
        self.add_row(&entry.row());
    }

    pub(crate) fn add_row(&mut self, row: &Row) {
        self.created_at = self.created_at.take().or_else(|| row.timestamp.text());
        match row.kind() {
            kind::TITLE => self.custom_title = row.custom_title.text(),
            kind::AI_TITLE => self.ai_title = row.ai_title.text(),
            kind::TAG => self.tag = row.tag.text(),
            kind::COST => self.cost_usd = row.total_cost_usd.decode(),
            kind::SUMMARY => self.generated_summary = row.summary.text(),
            kind::LAST_PROMPT => self.last_prompt = row.last_prompt.text(),
            kind::RELOCATED => self.cwd = row.relocated_cwd.text(),
            kind::ARCHIVED => self.archived = row.archived.is_true(),
            kind::RELEASED => {
                for deferred in &mut self.deferred {
                    deferred.released |= row.tool_use_id.name() == Some(deferred.call.id.as_str());
                }
            }
            _ if row.link().is_some() => self.add_conversation(row),
            _ => {}
        }
    }

    fn add_conversation(&mut self, row: &Row) {
        self.origin.get_or_insert_with(|| origin(row));
        self.cwd = self.cwd.take().or_else(|| row.cwd.text());
        self.git_branch = row.git_branch.text().or(self.git_branch.take());
        if row.is_sidechain.is_true() {
            return;
        }
        if let Some(reply) = row.reply_id() {
            if self.last_reply.as_deref() != Some(&reply) {
                self.last_reply = Some(reply.into_owned());
                self.deferred.clear();
            }
        } else if row.is_prompt() {
            // A prompt that gets no reply, such as a local command, leaves a deferred call pending.
            self.archived = false;
            self.add_prompt(row);
        } else if row.is_deferral() {
            self.add_deferral(row);
        } else if !self.deferred.is_empty() {
            for answered in row.blocks().into_iter().filter_map(|block| block.tool_use_id) {
                self.deferred.retain(|deferred| deferred.call.id.as_str() != answered);
            }
        }
    }

    fn add_prompt(&mut self, row: &Row) {
        if self.has_first_prompt() {
            return;
        }
        for block in row.blocks() {
            self.has_image |= block.r#type == "image";
            match headline(&block.text) {
                Some(Headline::Prompt(line)) => self.first_prompt.get_or_insert(line),
                Some(Headline::Command(name)) => self.first_command.get_or_insert(name),
                None => continue,
            };
        }
    }

    fn add_deferral(&mut self, row: &Row) {
        let Some(Deferral { id, tool_name, tool_input, permission_mode }) = row.attachment.decode()
        else {
            return;
        };
        // Deferring a call again must not make it look as if it had never started.
        if self.deferred.iter().all(|deferred| deferred.call.id != id) {
            let call = ToolUseBlock::new(id, tool_name, tool_input);
            self.deferred.push(DeferredCall { call, released: false, permission_mode });
        }
    }

    pub(crate) fn has_first_prompt(&self) -> bool {
        self.first_prompt.is_some()
    }

    pub(crate) fn set_archived(&mut self, archived: bool) {
        self.archived = archived;
    }

    pub(crate) fn is_programmatic(&self) -> bool {
        self.origin == Some(Origin::Program)
    }

    pub(crate) fn is_subagent(&self) -> bool {
        self.origin == Some(Origin::Subagent)
    }

    pub(crate) fn into_info(self, listing: &Listing) -> SessionInfo {
        let custom_title = self.custom_title.or(self.ai_title);
        let first_prompt = self.first_prompt.or(self.first_command);
        let lines = [&custom_title, &self.last_prompt, &self.generated_summary, &first_prompt];
        let wordless = if self.has_image { "Image" } else { "" };
        let summary = lines.into_iter().find_map(Option::as_deref).unwrap_or(wordless).into();
        SessionInfo {
            session_id: listing.key.id().clone(),
            summary,
            last_modified: listing.modified,
            file_size: listing.file_size,
            custom_title,
            first_prompt,
            git_branch: self.git_branch,
            cwd: self.cwd.map(Into::into),
            tag: self.tag,
            cost_usd: self.cost_usd,
            created_at: self.created_at.as_deref().and_then(time::parse),
            archived: self.archived,
            deferred: self.deferred,
        }
    }
}

fn origin(row: &Row) -> Origin {
    let starts = |name: Option<&str>, prefix| name.is_some_and(|name| name.starts_with(prefix));
    if row.is_sidechain.is_true() {
        Origin::Subagent
    } else if starts(row.entrypoint.name(), "sdk-") || starts(row.session_kind.name(), "daemon") {
        Origin::Program
    } else {
        Origin::Person
    }
}
