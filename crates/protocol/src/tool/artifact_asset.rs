//! The files that belong to an artifact.

use std::path::PathBuf;

use crate::macros::{apply, record, union};

/// A file of an artifact.
#[apply(record)]
pub struct Asset {
    /// Its id.
    pub id: String,
    /// Its address.
    pub url: String,
    /// Its size.
    pub size_bytes: u64,
    /// Its format.
    pub content_type: String,
    /// Its checksum.
    pub sha256: Option<String>,
    /// Its name, in the result of an upload.
    pub file_name: Option<String>,
    /// When it was added, in a list.
    pub created_at: Option<String>,
}

/// Several files that were to be added to an artifact.
#[apply(record)]
pub struct AssetUploads {
    /// The artifact.
    pub url: String,
    /// What became of each.
    pub results: Vec<AssetUpload>,
}

/// What became of one of several files.
#[apply(union)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum AssetUpload {
    /// It was added.
    Uploaded(UploadedAsset),
    /// Adding it failed.
    Failed(UnsentAsset),
    /// It was not tried.
    NotAttempted(UnsentAsset),
}

/// One of several files, which was added.
#[apply(record)]
pub struct UploadedAsset {
    /// The local file.
    pub file_path: PathBuf,
    /// The asset's id.
    pub id: String,
    /// Its address.
    pub url: String,
    /// Its size.
    pub size_bytes: u64,
    /// Its format.
    pub content_type: String,
    /// Its checksum.
    pub sha256: Option<String>,
    /// Its name.
    pub file_name: String,
}

/// One of several files, which was not added.
#[apply(record)]
pub struct UnsentAsset {
    /// The local file.
    pub file_path: PathBuf,
    /// Why, as a code.
    pub reason: String,
    /// Why, in words.
    pub message: String,
    /// The server may have it all the same.
    pub may_be_stored: Option<bool>,
}

/// One page of the files of an artifact.
#[apply(record)]
pub struct AssetList {
    /// The artifact.
    pub url: String,
    /// The files.
    pub assets: Vec<Asset>,
    /// How full it is.
    pub usage: AssetUsage,
    /// Asks for the next page.
    pub next: Option<String>,
    /// Others can write to the artifact.
    pub cowritten: Option<bool>,
    /// Someone outside the organization can.
    pub outside_writer: Option<bool>,
}

/// How much of its allowance an artifact uses.
#[apply(record)]
pub struct AssetUsage {
    /// Files in use.
    pub files: u64,
    /// Bytes in use.
    pub bytes: u64,
    /// The limit on files.
    pub max_files: u64,
    /// The limit on bytes.
    pub max_bytes: u64,
}

/// A file that was downloaded from an artifact.
#[apply(record)]
pub struct AssetDownload {
    /// The asset.
    pub id: String,
    /// Where it was saved.
    pub path: PathBuf,
    /// Its size.
    pub size_bytes: u64,
    /// Its format.
    pub content_type: String,
    /// Its checksum.
    pub sha256: String,
    /// Others can write to the artifact.
    pub cowritten: Option<bool>,
    /// Someone outside the organization can.
    pub outside_writer: Option<bool>,
    /// It was read as a public artifact.
    pub public_read: Option<bool>,
    /// The artifact is someone else's.
    pub foreign: Option<bool>,
}

/// A file that was to be removed from an artifact.
#[apply(record)]
pub struct AssetDeletion {
    /// The asset.
    pub id: String,
    /// It has gone.
    pub deleted: bool,
}
