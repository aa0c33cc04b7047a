//! The documents and memory of a claude.ai project.

use std::path::PathBuf;

use crate::JsonObject;
use crate::macros::{apply, keyword, record, union};

/// Reads or changes the claude.ai project that the session belongs to.
#[apply(record)]
pub struct ProjectsInput {
    /// What to do.
    pub method: ProjectMethod,
    /// The document or memory file.
    pub path: Option<String>,
    /// The text to write.
    pub content: Option<String>,
    /// A file to upload instead.
    pub local_path: Option<PathBuf>,
    /// Points the user to the written document.
    pub present_to_user: Option<bool>,
    /// What to search for.
    pub query: Option<String>,
    /// How many hits to return.
    #[serde(rename = "n")]
    pub max_hits: Option<u64>,
}

/// What to do with a project.
#[apply(keyword)]
pub enum ProjectMethod {
    /// Describe it.
    Info = "project_info",
    /// Read a document.
    Read = "project_read",
    /// Search its documents.
    Search = "project_search",
    /// Write a document.
    Write = "project_write",
    /// Delete a document.
    Delete = "project_delete",
    /// List its memory files.
    MemoryList = "project_memory_list",
    /// Read a memory file.
    MemoryRead = "project_memory_read",
}

/// The result of a [`ProjectMethod`].
#[apply(union)]
#[serde(tag = "method")]
pub enum ProjectsOutput {
    /// A description of the project.
    #[serde(rename = "project_info")]
    Info(ProjectInfo),
    /// A document.
    #[serde(rename = "project_read")]
    Read(ProjectRead),
    /// Search hits.
    #[serde(rename = "project_search")]
    Search(ProjectSearch),
    /// A document was written.
    #[serde(rename = "project_write")]
    Write(ProjectWrite),
    /// A document was deleted.
    #[serde(rename = "project_delete")]
    Delete(ProjectDelete),
    /// The memory files.
    #[serde(rename = "project_memory_list")]
    MemoryList(ProjectMemoryList),
    /// One memory file.
    #[serde(rename = "project_memory_read")]
    MemoryRead(ProjectMemoryRead),
}

/// A project and what it holds.
#[apply(record)]
pub struct ProjectInfo {
    /// A remark for the model.
    pub notice: Option<String>,
    /// A remark about the dates.
    pub dates_notice: Option<String>,
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// Its standing instructions.
    pub instructions: String,
    /// Its text documents.
    pub docs: Vec<ProjectEntry>,
    /// Its uploaded files.
    pub files: Option<Vec<ProjectEntry>>,
    /// The outside sources that feed it.
    pub sync_sources: Option<Vec<SyncSource>>,
    /// How full it is.
    pub knowledge: ProjectKnowledge,
}

/// A document or an uploaded file.
#[apply(record)]
pub struct ProjectEntry {
    /// Its path in the project.
    pub path: String,
    /// The kind of an uploaded file.
    pub file_kind: Option<String>,
    /// When it was added.
    pub created_at: Option<String>,
    /// When it last changed.
    pub updated_at: Option<String>,
}

/// An outside source of documents.
#[apply(record)]
pub struct SyncSource {
    /// Its kind.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Its settings, which depend on the kind.
    pub config: JsonObject,
}

/// How much a project holds.
#[apply(record)]
pub struct ProjectKnowledge {
    /// The amount in use.
    pub knowledge_size: u64,
    /// The limit.
    pub max_knowledge_size: u64,
}

/// A document that was read.
#[apply(record)]
pub struct ProjectRead {
    /// A remark for the model.
    pub notice: Option<String>,
    /// Its path in the project.
    pub path: String,
    /// The kind of an uploaded file.
    pub file_kind: Option<String>,
    /// Its text.
    pub content: Option<String>,
    /// A local copy, in place of the text.
    pub local_file: Option<PathBuf>,
    /// When it was added.
    pub created_at: Option<String>,
    /// When it last changed.
    pub updated_at: Option<String>,
    /// A remark about the dates.
    pub dates_notice: Option<String>,
}

/// What a search of a project found.
#[apply(record)]
pub struct ProjectSearch {
    /// A remark for the model.
    pub notice: Option<String>,
    /// The project's search index was used.
    pub rag: bool,
    /// The passages that matched.
    pub hits: Option<Vec<ProjectHit>>,
    /// Documents, in place of passages.
    pub docs: Option<Vec<String>>,
}

/// A passage that matched.
#[apply(record)]
pub struct ProjectHit {
    /// Its document's name.
    pub name: Option<String>,
    /// Its document's id.
    pub doc_uuid: Option<String>,
    /// The passage.
    pub text: Option<String>,
    /// When the document last changed.
    pub updated_at: Option<String>,
    /// An image comes with it.
    pub image_attached: Option<bool>,
    /// The page that it is on.
    pub page: Option<u64>,
}

/// A document that was written.
#[apply(record)]
pub struct ProjectWrite {
    /// A remark for the model.
    pub notice: Option<String>,
    /// Its path in the project.
    pub path: String,
    /// Its id.
    pub doc_uuid: String,
    /// It took the place of another.
    pub replaced: bool,
    /// The user is pointed to it.
    pub present_to_user: Option<bool>,
    /// The file that was uploaded.
    pub local_path: Option<PathBuf>,
}

/// A document that was to be deleted.
#[apply(record)]
pub struct ProjectDelete {
    /// A remark for the model.
    pub notice: Option<String>,
    /// Its path in the project.
    pub path: String,
    /// It has gone.
    pub deleted: bool,
}

/// A project's memory files.
#[apply(record)]
pub struct ProjectMemoryList {
    /// A remark for the model.
    pub notice: Option<String>,
    /// The files.
    pub files: Vec<ProjectMemoryFile>,
    /// Some were left out.
    pub truncated: bool,
}

/// A memory file, without its text.
#[apply(record)]
pub struct ProjectMemoryFile {
    /// Its path in the project's memory.
    pub path: String,
    /// Its size.
    pub size_bytes: u64,
    /// When it last changed.
    pub updated_at: Option<String>,
    /// It is cut short.
    pub truncated: bool,
}

/// A memory file that was read.
#[apply(record)]
pub struct ProjectMemoryRead {
    /// A remark for the model.
    pub notice: Option<String>,
    /// Its path in the project's memory.
    pub path: String,
    /// Its text.
    pub content: Option<String>,
    /// A local copy, in place of the text.
    pub local_file: Option<PathBuf>,
    /// Its size.
    pub size_bytes: u64,
    /// When it last changed.
    pub updated_at: Option<String>,
    /// The text is cut short.
    pub truncated: bool,
}
