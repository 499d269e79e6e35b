//! Changes to a unit's tokens.

use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::Range;

#[derive(Default)]
pub struct Edits(FxHashMap<usize, Edit>);

/// Each text comes with the number of tokens that it encloses, by which texts at one token nest.
#[derive(Default)]
struct Edit {
    before: Vec<(usize, String)>,
    replacement: Option<String>,
    after: Vec<(usize, String)>,
}

impl Edits {
    /// Of two texts around the same tokens, the later lies inside.
    pub fn wrap(&mut self, tokens: Range<usize>, open: impl Into<String>, close: impl Into<String>) {
        self.0.entry(tokens.start).or_default().before.push((tokens.len(), open.into()));
        self.0.entry(tokens.end - 1).or_default().after.push((tokens.len(), close.into()));
    }

    pub fn replace(&mut self, token: usize, text: impl Into<String>) {
        self.0.entry(token).or_default().replacement = Some(text.into());
    }

    pub fn remove(&mut self, tokens: Range<usize>) {
        tokens.for_each(|token| self.replace(token, ""));
    }

    pub fn touches(&self, token: usize) -> bool {
        self.0.contains_key(&token)
    }

    pub fn replaces(&self, token: usize) -> bool {
        self.0.get(&token).is_some_and(|edit| edit.replacement.is_some())
    }

    pub fn before(&self, token: usize) -> String {
        let mut texts: Vec<_> = self.0.get(&token).into_iter().flat_map(|edit| &edit.before).collect();
        texts.sort_by_key(|(size, _)| Reverse(*size));
        texts.into_iter().map(|(_, text)| text.as_str()).collect()
    }

    pub fn after(&self, token: usize) -> String {
        let mut texts: Vec<_> = self.0.get(&token).into_iter().flat_map(|edit| &edit.after).rev().collect();
        texts.sort_by_key(|(size, _)| *size);
        texts.into_iter().map(|(_, text)| text.as_str()).collect()
    }

    /// What a token that is spelt `text` becomes.
    pub fn apply(&self, token: usize, text: &str) -> String {
        let own = self.0.get(&token).and_then(|edit| edit.replacement.as_deref());
        self.before(token) + own.unwrap_or(text) + &self.after(token)
    }
}
