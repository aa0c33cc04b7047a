//! The report on what fills the window.

use futures_util::{StreamExt, TryStreamExt, stream};
use longrein_api::{Conversation, Error, Request, SystemText, Tool};
use longrein_protocol::{
    Content, ContextCategory, ContextDetail, ContextShare, ContextUsage, MemoryFileTokens,
    NamedTokens,
};

use super::meter::tokens_in;
use crate::agent::Scope;
use crate::wire::record;

/// The most requests for a count at once.
const PARALLEL_COUNTS: usize = 8;

/// Something whose size is reported.
#[derive(Default)]
struct Item {
    system: Vec<SystemText>,
    tools: Vec<Tool>,
}

impl Scope {
    pub(crate) async fn context_usage(&self, detail: ContextDetail) -> Result<ContextUsage, Error> {
        let (mcp, built_in): (Vec<_>, Vec<_>) =
            self.tools().into_iter().partition(|tool| tool.mcp_server().is_some());
        let offering = |tools| Item { tools, ..Item::default() };
        let saying = |system| Item { system, ..Item::default() };
        let mut items = vec![
            saying(self.meter.lock().system.clone()),
            offering(built_in.iter().map(|tool| tool.definition()).collect()),
        ];
        items.extend(mcp.iter().map(|tool| offering(vec![tool.definition()])));
        let mut memory_files = Vec::new();
        for (path, kind, text) in self.standing_instructions() {
            memory_files.push(record!(MemoryFileTokens { path, kind }));
            items.push(saying(vec![SystemText::new(&text)]));
        }

        let sizes = match detail {
            ContextDetail::Full => self.count(items).await?,
            _ => items.iter().map(Item::estimate).collect(),
        };
        let mut sizes = sizes.into_iter();
        let mut next = || sizes.next().unwrap_or_default();
        let (system, tools) = (next(), next());
        let mcp_tools = Vec::from_iter(mcp.iter().map(|tool| {
            let mut named = record!(NamedTokens { name: tool.name().to_owned(), tokens: next() });
            named.extra.insert("serverName", tool.mcp_server().unwrap_or_default().name);
            named
        }));
        memory_files.iter_mut().for_each(|file| file.tokens = next());
        let mcp = mcp_tools.iter().map(|tool| tool.tokens).sum::<u64>();
        let memory = memory_files.iter().map(|file| file.tokens).sum::<u64>();

        let fixed = system + tools + mcp + memory;
        let (total_tokens, window) = (self.context_tokens().max(fixed), self.window());
        let threshold = self.compact_threshold();
        let usable = threshold.unwrap_or(window);
        let categories = [
            ("system_prompt", "System prompt", system, ContextShare::Used),
            ("system_tools", "System tools", tools, ContextShare::Used),
            ("mcp_tools", "MCP tools", mcp, ContextShare::Used),
            ("memory_files", "Memory files", memory, ContextShare::Used),
            ("messages", "Messages", total_tokens - fixed, ContextShare::Used),
            ("free_space", "Free space", usable.saturating_sub(total_tokens), ContextShare::Free),
            ("autocompact_buffer", "Autocompact buffer", window - usable, ContextShare::Buffer),
        ];
        let categories = categories.into_iter().filter(|(_, _, tokens, _)| *tokens > 0).map(
            |(id, name, tokens, kind)| {
                record!(ContextCategory { id: Some(id.into()), name: name.into(), tokens, kind })
            },
        );
        let model = self.model();
        let meter = self.meter.lock();
        Ok(record!(ContextUsage {
            model: model.name,
            total_tokens,
            max_tokens: window,
            raw_max_tokens: window,
            percentage: (total_tokens as f64 * 100.0 / window as f64).round(),
            categories: categories.collect(),
            memory_files,
            mcp_tools,
            is_auto_compact_enabled: threshold.is_some(),
            auto_compact_threshold: threshold,
            message_breakdown: Some(meter.messages.clone()),
            api_usage: meter.usage.as_deref().cloned(),
        }))
    }

    /// What each item adds to a request, by the API's count.
    async fn count(&self, items: Vec<Item>) -> Result<Vec<u64>, Error> {
        let options = self.model_options.lock().clone();
        let count = |item: Item| {
            let mut conversation = Conversation::default();
            conversation.push_user(&Content::Text(".".to_owned()));
            let request = Request::new(&options, &item.system, &item.tools, &mut conversation);
            async move { self.session.client.count_tokens(&request).await }
        };
        let bare = count(Item::default()).await?;
        let counts = stream::iter(Vec::from_iter(items.into_iter().map(count)));
        counts.buffered(PARALLEL_COUNTS).map_ok(|all| all.saturating_sub(bare)).try_collect().await
    }
}

impl Item {
    fn estimate(&self) -> u64 {
        let system = self.system.iter().map(SystemText::byte_len);
        tokens_in(system.chain(self.tools.iter().map(Tool::byte_len)).sum())
    }
}
