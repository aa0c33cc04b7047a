//! From HTML to Markdown. A small page can stand for a huge one, so each step has a budget.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use htmd::element_handler::{ElementHandler, HandlerResult, Handlers};
use htmd::options::{NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::Tracer;
use markup5ever_rcdom::{Handle, Node, NodeData, RcDom};

use crate::limits;
use crate::outcome::{Failure, Result, fail};

/// The elements that the HTML standard reopens in each later block, until they are closed.
const FORMATTING: [&str; 14] = [
    "a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
];

/// The elements whose Markdown repeats something: a prefix, a fence, a language or an escape.
const REPEATING: [&str; 6] = ["blockquote", "code", "li", "ol", "pre", "table"];

pub(super) fn markdown(html: &[u8]) -> Result<String> {
    let document = parse(html)?.document;
    if table_cells(&document) > limits::FETCH_TABLE_CELLS {
        fail!("Cannot read the page: its tables have over {} cells.", limits::FETCH_TABLE_CELLS);
    }
    let nesting_depth_limit = NestingDepthLimit::Error(limits::FETCH_HTML_DEPTH);
    // Padding would repeat the width of one long cell in every row.
    let options = Options { nesting_depth_limit, pad_table_cells: false, ..Options::default() };
    let skipped = vec!["head", "script", "style", "svg", "template", "iframe"];
    let deadline = Instant::now() + limits::FETCH_MARKDOWN_TIME;
    let budget = Budget { written: Arc::default(), deadline };
    let converter = HtmlToMarkdown::builder().options(options).skip_tags(skipped);
    let markdown =
        converter.add_handler(REPEATING.into(), budget.clone()).build().convert(&document);
    if budget.is_spent() {
        fail!("Cannot read the page: its quotes, lists, code or tables are too large as Markdown.");
    }
    markdown.map_err(|error| Failure(format!("Cannot read the page: {error}")))
}

/// Converts elements as usual until it is spent, and then skips them, since a handler cannot fail.
#[derive(Clone)]
struct Budget {
    written: Arc<AtomicUsize>,
    deadline: Instant,
}

impl Budget {
    fn is_spent(&self) -> bool {
        self.written.load(Relaxed) > limits::FETCH_MARKDOWN || Instant::now() > self.deadline
    }
}

impl ElementHandler for Budget {
    fn handle(&self, handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
        if self.is_spent() {
            return None;
        }
        let result = handlers.fallback(element)?;
        self.written.fetch_add(result.content.len(), Relaxed);
        (!self.is_spent()).then_some(result)
    }
}

/// Parses a piece at a time, since the parser takes quadratic time on deep nesting.
fn parse(html: &[u8]) -> Result<RcDom> {
    let deadline = Instant::now() + limits::FETCH_PARSE_TIME;
    let mut parser = html5ever::parse_document(RcDom::default(), Default::default()).from_utf8();
    let mut repeats = 0_usize;
    for piece in html.chunks(1024) {
        let open = OpenFormatting::default();
        parser.inner_sink.tokenizer.sink.trace_handles(&open);
        let tags = memchr::memchr_iter(b'<', piece).count();
        repeats = repeats.saturating_add(open.bytes.get().saturating_mul(tags));
        if repeats > limits::FETCH_HTML_REPEATS || Instant::now() > deadline {
            fail!("Cannot read the page: its HTML is too large or too deeply nested.");
        }
        parser.process(piece.into());
    }
    Ok(parser.finish())
}

/// Weighs the elements that the next tag could make the parser copy.
#[derive(Default)]
struct OpenFormatting {
    bytes: Cell<usize>,
}

impl Tracer for OpenFormatting {
    type Handle = Handle;

    fn trace_handle(&self, node: &Handle) {
        if let NodeData::Element { name, attrs, .. } = &node.data
            && FORMATTING.contains(&&*name.local)
        {
            let attrs: usize = attrs.borrow().iter().map(|a| size_of_val(a) + a.value.len()).sum();
            self.bytes.update(|bytes| bytes + size_of::<Node>() + attrs);
        }
    }
}

/// Markdown makes each row as wide as the widest.
fn table_cells(document: &Handle) -> usize {
    let (mut pending, mut rows, mut widest) = (vec![document.clone()], 0_usize, 0);
    while let Some(node) = pending.pop() {
        let children = node.children.borrow();
        if matches!(&node.data, NodeData::Element { name, .. } if &*name.local == "tr") {
            (rows, widest) = (rows + 1, children.len().max(widest));
        }
        pending.extend(children.iter().cloned());
    }
    rows.saturating_mul(widest)
}
