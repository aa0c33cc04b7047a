//! The sizes and counts past which input is refused.
//!
//! Those on requests and images are from Anthropic's "Errors" and "Vision" pages.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// The largest request. A larger one fails without being sent.
pub const MAX_REQUEST_BYTES: usize = 32 * MIB;

/// The largest event of a streamed reply.
pub const MAX_EVENT_BYTES: usize = 32 * MIB;

/// The largest streamed reply, framing included.
pub const MAX_REPLY_BYTES: usize = 128 * MIB;

/// How deep a tool call's input may nest. The frames and transcript entries that carry it add a few
/// levels, and must stay within the 128 that can be parsed.
pub const MAX_INPUT_DEPTH: usize = 100;

/// How much is read of a response that is not a stream, such as an error.
pub const MAX_PLAIN_RESPONSE_BYTES: usize = 16 * 1024;

/// The longest `retry-after` that is waited for. A longer one fails the request at once.
pub const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);

/// The largest image, in Base64. Anthropic's own API takes twice this, but the cloud platforms
/// behind a gateway do not.
pub const MAX_IMAGE_BYTES: usize = 5 * MIB;

/// The longest side of an image, in pixels.
pub const MAX_IMAGE_SIDE: usize = 8000;

/// The most images in a conversation: what every model takes.
pub const MAX_IMAGES: usize = 100;

/// The most images in a conversation where one has a side past [`LARGE_IMAGE_SIDE`].
pub const MAX_IMAGES_IF_LARGE: usize = 20;

/// The side past which an image counts as large, in pixels.
pub const LARGE_IMAGE_SIDE: usize = 2000;
