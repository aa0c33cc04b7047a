//! Finds the current conversation in the tree of a transcript's entries.

use std::collections::{HashMap, HashSet};
use std::{iter, mem};

use super::index::{Fingerprint, Index, Node, Preserved, Role};

/// The places in `index` of the latest branch's nodes, in order.
pub(super) fn conversation(index: &Index) -> Vec<usize> {
    let mut tree = Tree::new(&index.nodes);
    index.preserved.iter().for_each(|preserved| _ = tree.graft(preserved));
    tree.with_parallel_calls(&tree.branch())
}

/// Nodes are named by their place in the transcript.
struct Tree<'a> {
    nodes: &'a [Node],
    places: HashMap<Fingerprint, usize>,
    parents: Vec<Option<usize>>,
    leaf: Option<usize>,
}

impl<'a> Tree<'a> {
    fn new(nodes: &'a [Node]) -> Self {
        let places: HashMap<_, _> = nodes.iter().map(|node| node.id).zip(0..).collect();
        // A parent that is missing was on a damaged line. The entry before takes its place.
        let parent = |(at, node): (usize, &Node)| {
            places.get(&node.parent?).copied().or_else(|| at.checked_sub(1))
        };
        let parents = nodes.iter().enumerate().map(parent).collect();
        let leaf = nodes.iter().rposition(|node| node.role != Role::Aside);
        Self { nodes, places, parents, leaf }
    }

    fn place(&self, uuid: &str) -> Option<usize> {
        self.places.get(&Fingerprint::of(uuid)).copied()
    }

    /// `from` and its ancestors, each once even if the links form a loop.
    fn ancestry(&self, from: Option<usize>) -> impl Iterator<Item = usize> {
        let mut seen = vec![false; self.nodes.len()];
        iter::successors(from, |&at| self.parents[at])
            .take_while(move |&at| !mem::replace(&mut seen[at], true))
    }

    fn branch(&self) -> Vec<usize> {
        let mut branch: Vec<_> = self.ancestry(self.leaf).collect();
        branch.reverse();
        branch
    }

    /// Moves the messages that a compaction kept between their anchor and its children.
    fn graft(&mut self, preserved: &Preserved) -> Option<()> {
        let anchor = self.place(&preserved.anchor_uuid)?;
        let kept: Vec<_> = match (&preserved.head_uuid, &preserved.tail_uuid) {
            (Some(head), Some(tail)) => {
                let (head, older) = (self.place(head)?, self.ancestry(self.place(tail)));
                let older: Vec<_> = older.collect();
                older[..=older.iter().position(|&at| at == head)?].iter().rev().copied().collect()
            }
            _ => preserved.uuids.iter().filter_map(|uuid| self.place(uuid)).collect(),
        };
        let last = *kept.last()?;
        for link in self.parents.iter_mut().chain([&mut self.leaf]) {
            if *link == Some(anchor) {
                *link = Some(last);
            }
        }
        for (&at, parent) in kept.iter().zip(iter::once(anchor).chain(kept.iter().copied())) {
            self.parents[at] = Some(parent);
        }
        Some(())
    }

    fn reply(&self, at: usize) -> Option<Fingerprint> {
        match self.nodes[at].role {
            Role::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    /// The call that a tool result answers.
    fn call(&self, at: usize) -> Option<usize> {
        let node = &self.nodes[at];
        self.places.get(&node.parent.filter(|_| node.role == Role::ToolResult)?).copied()
    }

    /// Each tool result is a child of its own call, so a branch passes through only one of the
    /// results of a reply, and may miss its later blocks. This puts the others back.
    fn with_parallel_calls(&self, branch: &[usize]) -> Vec<usize> {
        let mut on_branch = vec![false; self.nodes.len()];
        branch.iter().for_each(|&at| on_branch[at] = true);
        let mut answered: HashSet<_> = branch.iter().filter_map(|&at| self.call(at)).collect();
        let last_blocks: HashMap<_, _> =
            branch.iter().filter_map(|&at| Some((self.reply(at)?, at))).collect();

        let mut missed = HashMap::<usize, Vec<usize>>::new();
        let is_current = |at: usize| self.places.get(&self.nodes[at].id) == Some(&at);
        for at in (0..self.nodes.len()).rev().filter(|&at| !on_branch[at] && is_current(at)) {
            let block = match self.call(at) {
                Some(call) if !answered.insert(call) => continue,
                call => call.unwrap_or(at),
            };
            if let Some(&last) = self.reply(block).and_then(|reply| last_blocks.get(&reply)) {
                missed.entry(last).or_default().push(at);
            }
        }

        let mut order = Vec::with_capacity(branch.len());
        for &at in branch {
            let mut others = missed.remove(&at).unwrap_or_default();
            others.sort_by_key(|&at| (self.nodes[at].timestamp, self.call(at), at));
            order.push(at);
            order.extend(others);
        }
        order
    }
}
