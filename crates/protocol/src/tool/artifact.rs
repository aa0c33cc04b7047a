//! Pages published on claude.ai.

use std::path::PathBuf;

use serde_json::Value;

use super::{
    ArtifactWatches, Asset, AssetDeletion, AssetDownload, AssetList, AssetUploads, WatchAttempt,
    WatchEnded,
};
use crate::JsonObject;
use crate::macros::{apply, keyword, record, union};

/// Publishes a page on claude.ai, or works with one that is published.
#[apply(record)]
pub struct ArtifactInput {
    /// What to do. The default is to publish.
    pub action: Option<ArtifactAction>,
    /// The page or asset to send.
    pub file_path: Option<PathBuf>,
    /// The older form of `icon`.
    pub favicon: Option<String>,
    /// A word for the tab's icon, such as `chart`.
    pub icon: Option<String>,
    /// The most artifacts to list.
    pub limit: Option<u64>,
    /// Where the previous list of artifacts ended.
    pub page_token: Option<String>,
    /// Words that listed artifacts must have.
    pub search: Option<String>,
    /// Whose artifacts to list.
    pub scope: Option<ArtifactScope>,
    /// The page's title.
    pub title: Option<String>,
    /// A line to show under the title.
    pub description: Option<String>,
    /// A name for this version.
    pub label: Option<String>,
    /// The artifact to act on.
    pub url: Option<String>,
    /// What to find out from someone else's artifact.
    pub prompt: Option<String>,
    /// Publishes over a newer version, which is lost.
    pub force: Option<bool>,
    /// Also pins what is published.
    pub pin: Option<bool>,
    /// Where to save an asset.
    pub out_dir: Option<PathBuf>,
    /// Several assets to send.
    pub file_paths: Option<Vec<PathBuf>>,
    /// The asset to read or delete.
    pub asset_id: Option<String>,
    /// Where the previous list of assets ended.
    pub after: Option<String>,
    /// `person`, if the assets came from the user.
    pub origin: Option<String>,
    /// What the page may do when it runs, with the settings for each.
    pub capabilities: Option<JsonObject>,
    /// The version of the runtime that it needs, or `latest`.
    pub contract: Option<String>,
}

/// What to do with artifacts.
#[apply(keyword)]
pub enum ArtifactAction {
    /// Publish a page, or a new version of one.
    Publish = "publish",
    /// List them.
    List = "list",
    /// Read one.
    Read = "read",
    /// List their kinds.
    ListTypes = "list_types",
    /// Follow changes to one.
    Watch = "watch",
    /// Stop following one.
    Unwatch = "unwatch",
    /// Show which are followed.
    Status = "status",
    /// Add files to one.
    UploadAsset = "upload_asset",
    /// List the files of one.
    ListAssets = "list_assets",
    /// Download such a file.
    ReadAsset = "read_asset",
    /// Remove such a file.
    DeleteAsset = "delete_asset",
    /// Put one in the user's sidebar.
    Pin = "pin",
    /// Take one out of the sidebar.
    Unpin = "unpin",
}

/// Whose artifacts are meant.
#[apply(keyword)]
pub enum ArtifactScope {
    /// The user's own.
    Mine = "mine",
    /// Those shared with the user.
    Shared = "shared",
    /// Both.
    All = "all",
}

/// The result of an [`ArtifactAction`].
#[apply(union)]
#[serde(untagged)]
pub enum ArtifactOutput {
    /// A page was published.
    Published(Box<ArtifactPublished>),
    /// Artifacts were listed.
    Listed(ArtifactList),
    /// The watches were listed.
    Watches(ArtifactWatches),
    /// One artifact or its assets were acted on.
    Other(Box<ArtifactReport>),
}

/// A page that was published.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactPublished {
    /// Its address.
    pub url: String,
    /// The file that it came from.
    pub path: PathBuf,
    /// Its id.
    #[serde(rename = "artifact_id")]
    pub artifact_id: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// The new version.
    pub version: Option<String>,
    /// What it declared that it may do.
    pub capabilities: Option<Value>,
    /// What the server keeps about its runtime.
    pub stored: Option<ArtifactRuntime>,
    /// Problems that did not stop it.
    pub warnings: Option<Vec<String>>,
    /// How many more times the user may publish.
    pub publishes_remaining: Option<u64>,
    /// When that allowance is renewed.
    pub publishes_reset_at: Option<u64>,
    /// The version of its runtime.
    pub contract: Option<String>,
    /// It existed before.
    pub updated: Option<bool>,
    /// It is the user's.
    pub owned: Option<bool>,
    /// Its icon.
    pub icon: Option<String>,
    /// The call gave a `favicon`.
    pub favicon_sent: Option<bool>,
    /// The icon was not used.
    pub icon_dropped: Option<bool>,
    /// Who can see it.
    pub audience: Option<String>,
    /// Who can see its folder: `others` or `unknown`.
    #[serde(rename = "folder_audience")]
    pub folder_audience: Option<String>,
    /// People outside the organization were invited to it.
    #[serde(rename = "outsiders_invited")]
    pub outsiders_invited: Option<bool>,
    /// It was first published in this turn.
    #[serde(rename = "created_this_turn")]
    pub created_this_turn: Option<bool>,
    /// The version's place in order.
    pub seq: Option<u64>,
    /// It is the same as the last version.
    pub unchanged: Option<bool>,
    /// The state of the watch on it.
    pub live_subscription: Option<String>,
    /// It is in the user's sidebar.
    pub pinned: Option<bool>,
}

/// The runtime settings that the server keeps for an artifact.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactRuntime {
    /// The runtime's version.
    pub contract: String,
    /// The version that the server would choose.
    pub preferred_contract: Option<String>,
    /// What the page may do.
    pub capabilities: Option<JsonObject>,
    /// These come from the previous version.
    pub carried: Option<bool>,
    /// The server's word on reading these settings.
    pub read: Option<String>,
}

/// One page of a list of artifacts.
#[apply(record)]
pub struct ArtifactList {
    /// The artifacts.
    pub artifacts: Vec<ArtifactSummary>,
    /// There are more.
    pub truncated: Option<bool>,
    /// How many there are in all.
    pub total: Option<u64>,
    /// `total` is only a lower bound.
    pub total_at_least: Option<bool>,
    /// Asks for the next page.
    pub next_page_token: Option<String>,
    /// The user can pin artifacts.
    pub pins_enabled: Option<bool>,
    /// Whose they are.
    pub scope: Option<ArtifactScope>,
    /// Some are from outside the organization.
    pub external_listed: Option<bool>,
    /// Present if they were searched for.
    pub search: Option<ArtifactSearch>,
}

/// An artifact in a list.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactSummary {
    /// Its title.
    pub title: String,
    /// Its address.
    pub url: String,
    /// Its icon.
    pub favicon: Option<String>,
    /// When it last changed.
    pub updated_at: Option<String>,
    /// When it was last opened.
    pub last_viewed_at: Option<String>,
    /// Whether it is the user's or shared with them.
    #[serde(rename = "rel")]
    pub relation: Option<ArtifactScope>,
    /// It is from outside the organization.
    pub external: Option<bool>,
    /// What the user may do with it.
    pub role: Option<ArtifactRole>,
    /// People outside the organization can have changed it.
    pub outsiders_may_have_written: Option<bool>,
    /// Its kind.
    pub listed_kind: Option<String>,
    /// It is in the user's sidebar.
    pub pinned: Option<bool>,
}

/// What someone may do with a shared artifact.
#[apply(keyword)]
pub enum ArtifactRole {
    /// View it.
    Viewer = "viewer",
    /// Read it.
    Reader = "reader",
    /// Comment on it.
    Commenter = "commenter",
    /// Change it.
    Editor = "editor",
}

/// How a list of artifacts was searched.
#[apply(record)]
pub struct ArtifactSearch {
    /// The server's word on searching their text.
    pub text: Option<String>,
    /// The results hold other people's writing.
    pub foreign: Option<bool>,
}

/// What was done to one artifact. The field that is named after the action is set.
#[apply(record)]
pub struct ArtifactReport {
    /// What was read.
    pub read: Option<ArtifactContent>,
    /// The version that was read.
    #[serde(rename = "artifactRead")]
    pub artifact_read: Option<ArtifactVersion>,
    /// The watch that was asked for.
    pub watch: Option<WatchAttempt>,
    /// The watch that was ended.
    pub unwatch: Option<WatchEnded>,
    /// The one file that was added.
    pub asset_upload: Option<Asset>,
    /// The several files that were to be added.
    pub asset_uploads: Option<AssetUploads>,
    /// The files that it has.
    pub asset_list: Option<AssetList>,
    /// The file that was downloaded.
    pub asset_read: Option<AssetDownload>,
    /// The file that was to be removed.
    pub asset_delete: Option<AssetDeletion>,
    /// The change to the sidebar.
    pub pin: Option<ArtifactPin>,
    /// The artifact that was changed.
    pub written: Option<ArtifactLink>,
    /// It is the user's.
    pub owned: Option<bool>,
}

/// An artifact that was read.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactContent {
    /// Its address.
    pub url: String,
    /// Its size.
    pub bytes: u64,
    /// The HTTP status.
    pub code: u16,
    /// That status in words.
    pub code_text: String,
    /// Its source, or the answer to the prompt.
    pub result: String,
    /// How long it took.
    pub duration_ms: u64,
    /// Its title.
    pub title: Option<String>,
}

/// The version of an artifact that the model has seen.
#[apply(record)]
pub struct ArtifactVersion {
    /// The artifact.
    pub slug: String,
    /// The version.
    #[serde(rename = "ver")]
    pub version: Option<String>,
    /// False, when present.
    pub seeded: Option<bool>,
}

/// A change to the user's sidebar.
#[apply(record)]
pub struct ArtifactPin {
    /// Pin or unpin.
    pub action: ArtifactAction,
    /// The artifact.
    pub url: String,
    /// It is there now.
    pub pinned: bool,
    /// Its title.
    pub title: Option<String>,
}

/// Names an artifact.
#[apply(record)]
pub struct ArtifactLink {
    /// Its address.
    pub url: String,
}
