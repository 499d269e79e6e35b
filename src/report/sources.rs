//! The user's files, read again to be quoted.

use super::Place;
use std::collections::BTreeMap;
use std::ops::Range;

/// A file's lines, without a byte order mark or line ends. A file that cannot be read has none.
pub struct Source {
    bytes: Vec<u8>,
    lines: Vec<Range<usize>>,
}

impl Source {
    fn read(file: &str) -> Source {
        let bytes = std::fs::read(file).unwrap_or_default();
        let body = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes);
        let mut start = bytes.len() - body.len();
        let mut lines = Vec::new();
        for whole in body.split_inclusive(|&byte| byte == b'\n') {
            let line = whole.strip_suffix(b"\n").unwrap_or(whole);
            lines.push(start..start + line.strip_suffix(b"\r").unwrap_or(line).len());
            start += whole.len();
        }
        Source { bytes, lines }
    }

    pub fn lines(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        self.lines.iter().map(|range| String::from_utf8_lossy(&self.bytes[range.clone()]))
    }

    /// Whether the last line has a line end.
    pub fn ends_in_newline(&self) -> bool {
        self.bytes.ends_with(b"\n")
    }

    pub fn line(&self, number: u32) -> Option<&[u8]> {
        Some(&self.bytes[self.lines.get((number as usize).checked_sub(1)?)?.clone()])
    }

    /// The text of a place's line before it, and its own text.
    pub fn split(&self, place: &Place) -> Option<(String, String)> {
        let line = self.line(place.line)?;
        let (before, rest) = line.split_at(line.len().min(place.column.saturating_sub(1) as usize));
        let within = &rest[..rest.len().min(place.length as usize)];
        Some((String::from_utf8_lossy(before).into_owned(), String::from_utf8_lossy(within).into_owned()))
    }
}

#[derive(Default)]
pub struct Sources(BTreeMap<String, Source>);

impl Sources {
    pub fn get(&mut self, file: &str) -> &Source {
        self.0.entry(file.to_owned()).or_insert_with(|| Source::read(file))
    }
}
