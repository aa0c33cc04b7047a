//! Keeps out the images that would make every later request fail.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;
use serde_json::{Value, json};

use crate::limits::{
    LARGE_IMAGE_SIDE, MAX_IMAGE_BYTES, MAX_IMAGE_SIDE, MAX_IMAGES, MAX_IMAGES_IF_LARGE,
};

/// The images in a conversation so far.
#[derive(Debug, Clone, Default)]
pub(super) struct Images {
    count: usize,
    any_large: bool,
}

impl Images {
    /// Counts an image block, or replaces it with text that says why it cannot be sent.
    pub(super) fn admit(&mut self, block: &mut Value) {
        if let Err(reason) = self.check(&mut block["source"]) {
            tracing::debug!(reason, "an image is left out");
            *block = json!({ "type": "text", "text": format!("[Image left out: {reason}]") });
        }
    }

    fn check(&mut self, source: &mut Value) -> Result<(), String> {
        let mut any_large = self.any_large;
        if let Some(data) = source["data"].as_str() {
            if data.len() > MAX_IMAGE_BYTES {
                return Err(format!("it is over {MAX_IMAGE_BYTES} bytes in Base64"));
            }
            let (media_type, side) =
                inspect(data).ok_or("it is not a readable PNG, JPEG, GIF or WebP file")?;
            if side > MAX_IMAGE_SIDE {
                return Err(format!("a side is over {MAX_IMAGE_SIDE} pixels"));
            }
            any_large |= side > LARGE_IMAGE_SIDE;
            source["media_type"] = media_type.into();
        }
        if self.count >= MAX_IMAGES {
            return Err(format!("a conversation can hold {MAX_IMAGES} images"));
        }
        if any_large && self.count >= MAX_IMAGES_IF_LARGE {
            return Err(format!(
                "a conversation can hold {MAX_IMAGES_IF_LARGE} images when one has a side over \
                 {LARGE_IMAGE_SIDE} pixels"
            ));
        }
        *self = Self { count: self.count + 1, any_large };
        Ok(())
    }
}

/// The media type and the longer side.
fn inspect(base64: &str) -> Option<(&'static str, usize)> {
    let bytes = STANDARD.decode(base64).ok()?;
    let media_type = match imagesize::image_type(&bytes).ok()? {
        ImageType::Png => "image/png",
        ImageType::Jpeg => "image/jpeg",
        ImageType::Gif => "image/gif",
        ImageType::Webp => "image/webp",
        _ => return None,
    };
    let size = imagesize::blob_size(&bytes).ok()?;
    Some((media_type, size.width.max(size.height)))
}
