//! Reading files.

use std::path::PathBuf;

use serde_json::Value;

use super::ArtifactVersion;
use crate::macros::{apply, keyword, record, union};

/// Reads a text file, an image, a notebook or a PDF.
#[apply(record)]
#[doc(alias = "FileReadInput")]
pub struct ReadInput {
    /// The file.
    pub file_path: PathBuf,
    /// The first line to read, counted from 1.
    pub offset: Option<u64>,
    /// The most lines to read.
    pub limit: Option<u64>,
    /// The pages of a PDF, such as `3` or `1-5`.
    pub pages: Option<String>,
    /// Lifts the usual size limit for text.
    pub allow_large: Option<bool>,
}

/// A file's contents, by kind.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
#[doc(alias = "FileReadOutput")]
pub enum ReadOutput {
    /// Lines of text.
    Text(TextRead),
    /// An image.
    Image(ImageRead),
    /// A Jupyter notebook.
    Notebook(NotebookRead),
    /// A whole PDF.
    Pdf(PdfRead),
    /// Pages of a PDF, as images.
    Parts(PagesRead),
}

/// The result of reading text.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TextRead {
    /// The lines.
    pub file: TextFile,
    /// The artifact that the file is a saved copy of.
    pub artifact_read: Option<ArtifactVersion>,
}

/// Some or all lines of a file.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TextFile {
    /// The file.
    pub file_path: PathBuf,
    /// The lines, without numbers.
    pub content: String,
    /// How many lines `content` has.
    pub num_lines: u64,
    /// The number of the first.
    pub start_line: u64,
    /// How many the file has.
    pub total_lines: u64,
    /// The whole file was asked for, and only its start fitted.
    pub truncated_by_token_cap: Option<bool>,
    /// Why Edit and Write would refuse this file.
    pub not_text: Option<NotText>,
}

/// What keeps a file from being edited as text.
#[apply(keyword)]
pub enum NotText {
    /// It is not valid UTF-8.
    NotUtf8 = "not_utf8",
    /// It holds a zero byte.
    Nul = "nul",
    /// It is big-endian UTF-16.
    Utf16Be = "utf16be",
    /// It is little-endian UTF-32.
    Utf32Le = "utf32le",
    /// It is little-endian UTF-16 with half a unit left over.
    Utf16LeOddLength = "utf16le_odd_length",
}

/// The result of reading an image.
#[apply(record)]
pub struct ImageRead {
    /// The image.
    pub file: ImageFile,
}

/// An image, as the model gets it.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ImageFile {
    /// Its bytes.
    pub base64: String,
    /// Their format, such as `image/png`.
    #[serde(rename = "type")]
    pub media_type: String,
    /// The file's size in bytes.
    pub original_size: u64,
    /// Its size in pixels.
    pub dimensions: Option<ImageDimensions>,
}

/// An image's size in pixels, before and after it was scaled for the model.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ImageDimensions {
    /// The width in the file.
    pub original_width: Option<u32>,
    /// The height in the file.
    pub original_height: Option<u32>,
    /// The width that the model sees.
    pub display_width: Option<u32>,
    /// The height that the model sees.
    pub display_height: Option<u32>,
}

/// The result of reading a notebook.
#[apply(record)]
pub struct NotebookRead {
    /// The notebook.
    pub file: NotebookFile,
}

/// Some or all cells of a notebook.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct NotebookFile {
    /// The file.
    pub file_path: PathBuf,
    /// The cells, whose shape Claude Code does not declare.
    pub cells: Vec<Value>,
    /// Present when `cells` is not all of them.
    pub part: Option<NotebookPart>,
}

/// Where some cells lie in their notebook.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct NotebookPart {
    /// The position of the first, counted from 1.
    pub first_cell: u64,
    /// How many the notebook has.
    pub total_cells: u64,
}

/// The result of reading a whole PDF.
#[apply(record)]
pub struct PdfRead {
    /// The document.
    pub file: PdfFile,
}

/// A PDF document.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct PdfFile {
    /// The file.
    pub file_path: PathBuf,
    /// Its bytes.
    pub base64: String,
    /// How many there are.
    pub original_size: u64,
}

/// The result of reading pages of a PDF.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct PagesRead {
    /// Where the pages came from and went.
    pub file: RenderedPdf,
    /// The number of the first page.
    pub first_page: Option<u64>,
    /// The images. Usually only the model's tool result has them.
    pub pages: Option<Vec<PageImage>>,
}

/// A PDF whose pages were turned into images.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct RenderedPdf {
    /// The file.
    pub file_path: PathBuf,
    /// Its size in bytes.
    pub original_size: u64,
    /// How many pages were rendered.
    pub count: u64,
    /// Holds the images until the call's hooks have run.
    pub output_dir: PathBuf,
}

/// One rendered page.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct PageImage {
    /// The image's bytes, or nothing after an error.
    pub base64: String,
    /// Their format, such as `image/jpeg`.
    pub media_type: String,
    /// Why there is no image.
    pub error: Option<String>,
}
