//! Results that are too large for the conversation go to a file.

use longrein_protocol::{Content, ContentBlock};
use longrein_tools::Workspace;

use crate::text::first_chars;
use crate::wire::into_blocks;

/// How much of such a result stays in the conversation, in characters.
const PREVIEW: usize = 2_000;

/// Moves text of more than `limit` characters to a file. Images stay.
pub(super) async fn spill(content: &mut Content, limit: usize, workspace: &Workspace) {
    let size: usize = content.texts().map(|text| text.chars().count()).sum();
    if size <= limit {
        return;
    }
    let text = content.texts().collect::<Vec<_>>().join("\n");
    let start = |length| first_chars(&text, length);
    let shown = match workspace.save_output(text.clone().into_bytes(), "txt").await {
        Ok(file) => format!(
            "{}\n\n[That is only the start. Read or Grep all {size} characters in {}]",
            start(PREVIEW.min(limit)),
            file.display()
        ),
        Err(error) => format!(
            "{}\n\n[That is only the start of {size} characters. The rest could not be saved: {error}]",
            start(limit)
        ),
    };
    let media = into_blocks(std::mem::take(content)).into_iter().filter(|b| b.as_text().is_none());
    *content = Content::Blocks([ContentBlock::text(shown)].into_iter().chain(media).collect());
}
