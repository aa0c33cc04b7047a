//! Images and PDFs.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use longrein_process::ProcessGroup;
use longrein_protocol::tool::{
    ImageDimensions, ImageFile, ImageRead, PagesRead, PdfFile, PdfRead, ReadOutput, RenderedPdf,
};
use longrein_protocol::{Content, ContentBlock};

use crate::outcome::{Failure, Result, fail, record};
use crate::{Outcome, Workspace, fs, limits};

/// An image that the API will take. One that it rejects would fail every later request as well.
pub(super) struct Picture {
    bytes: Vec<u8>,
    format: ImageFormat,
    dimensions: ImageDimensions,
}

impl Picture {
    pub(super) fn fit(bytes: &[u8]) -> ImageResult<Self> {
        let mut format = image::guess_format(bytes)?;
        let mut memory = image::Limits::default();
        memory.max_alloc = Some(limits::IMAGE_DECODED as u64);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(memory.clone());
        let mut decoder = reader.into_decoder()?;
        memory.reserve(decoder.total_bytes())?;
        let (width, height) = decoder.dimensions();
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        let mut bytes = bytes.to_vec();
        if width.max(height) > limits::IMAGE_SIDE || bytes.len() > limits::IMAGE_SENT {
            let side = width.max(height).min(limits::IMAGE_SIDE);
            image = image.thumbnail(side, side);
            image.apply_orientation(orientation);
            format = ImageFormat::Png;
            bytes = encode(&image, format)?;
        }
        if bytes.len() > limits::IMAGE_SENT {
            format = ImageFormat::Jpeg;
            bytes = encode(&image.to_rgb8().into(), format)?;
        }
        let dimensions = record!(ImageDimensions {
            original_width: width,
            original_height: height,
            display_width: image.width(),
            display_height: image.height(),
        });
        Ok(Self { bytes, format, dimensions })
    }

    pub(super) fn block(&self) -> ContentBlock {
        ContentBlock::image(self.format.to_mime_type(), &self.bytes)
    }
}

fn encode(image: &DynamicImage, format: ImageFormat) -> ImageResult<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format)?;
    Ok(bytes.into_inner())
}

fn blocks(blocks: Vec<ContentBlock>, output: ReadOutput) -> Outcome {
    Outcome::new(Content::Blocks(blocks), output)
}

pub(super) fn image(bytes: &[u8]) -> Result<Outcome> {
    let picture = Picture::fit(bytes);
    let picture = picture.map_err(|error| Failure(format!("Cannot read the image: {error}")))?;
    let block = picture.block();
    let file = record!(ImageFile {
        base64: BASE64_STANDARD.encode(&picture.bytes),
        media_type: picture.format.to_mime_type(),
        original_size: bytes.len() as u64,
        dimensions: picture.dimensions,
    });
    Ok(blocks(vec![block], ReadOutput::Image(record!(ImageRead { file: file }))))
}

/// A range of pages, counted from 1.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pages {
    first: u32,
    last: u32,
}

impl Pages {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first @ 1..), Ok(last)) if first <= last && last - first < limits::PDF_PAGES => {
                Ok(Self { first, last })
            }
            _ => fail!("`pages` must be like `3` or `1-5`, at most {} pages.", limits::PDF_PAGES),
        }
    }
}

pub(super) async fn pdf(
    workspace: &Workspace,
    path: PathBuf,
    bytes: Vec<u8>,
    pages: Option<Pages>,
) -> Result<Outcome> {
    if !bytes.starts_with(b"%PDF-") {
        fail!("{} is not a PDF.", path.display());
    }
    let size = bytes.len() as u64;
    let Some(pages) = pages else {
        return fs::offload(move || {
            let base64 = BASE64_STANDARD.encode(&bytes);
            let file = record!(PdfFile { file_path: path, base64: base64, original_size: size });
            let output = ReadOutput::Pdf(record!(PdfRead { file: file }));
            Ok(blocks(vec![ContentBlock::pdf(bytes)], output))
        })
        .await;
    };
    let Some(renderer) = workspace.env().find("pdftoppm") else {
        fail!("`pages` needs pdftoppm, from Poppler. Leave it out to read the whole PDF.");
    };
    let directory = workspace.output_dir().join(uuid::Uuid::new_v4().to_string());
    let rendered = render(workspace, &renderer, bytes, pages, &directory).await;
    let images = rendered.map_err(Failure::io("render", &path))?;
    let file = record!(RenderedPdf {
        file_path: path,
        original_size: size,
        count: images.len() as u64,
        output_dir: directory,
    });
    let output = record!(PagesRead { file: file, first_page: u64::from(pages.first) });
    Ok(blocks(images, ReadOutput::Parts(output)))
}

/// Renders a copy of the document, since its own path could lead elsewhere by now.
async fn render(
    workspace: &Workspace,
    renderer: &Path,
    document: Vec<u8>,
    pages: Pages,
    directory: &Path,
) -> io::Result<Vec<ContentBlock>> {
    fs::create_private_dir(directory)?;
    let copy = directory.join("copy.pdf");
    tokio::fs::write(&copy, document).await?;
    let mut command = workspace.env().command(renderer);
    command.args(["-jpeg", "-scale-to", "1568"]).current_dir(directory);
    command.args(["-f", &pages.first.to_string(), "-l", &pages.last.to_string()]);
    command.arg(&copy).arg("page").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut process = ProcessGroup::spawn(command)?;
    let status = tokio::time::timeout(limits::PDF_RENDER_TIME, process.wait()).await;
    tokio::fs::remove_file(copy).await?;
    if !status??.success() {
        return Err(io::Error::other("it has no such pages, or is damaged or encrypted"));
    }
    // Page numbers are padded to one width, so the names sort in page order.
    let files = directory.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<io::Result<Vec<_>>>()?;
    files.sort();
    let mut images = Vec::new();
    for file in files {
        images.push(ContentBlock::image("image/jpeg", tokio::fs::read(file).await?));
    }
    Ok(images)
}
