//! Clauses as insertions into a file's bytes, and those as a patch.

use super::{Proposal, Trial};
use crate::frontend::listing::{end_of_bare_line, start_of_code};
use rustc_hash::FxHashSet;
use std::path::PathBuf;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const INCLUDE: &[u8] = b"#include \"surec.h\"";

pub struct Change {
    pub file: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// `proposals` are in the order of their anchors.
pub fn changes(trial: &Trial, proposals: &[Proposal]) -> Result<Vec<Change>, String> {
    let mut seen = FxHashSet::default();
    let by_file = proposals.chunk_by(|a, b| a.anchor.file == b.anchor.file);
    let change = |proposals: &[Proposal]| {
        let file = proposals[0].anchor.file.clone();
        let id = trial.parsed.files.iter().find(|(_, path)| *path == file).map(|(id, _)| id).unwrap_or_default();
        let source = trial.parsed.units.iter().map(|unit| unit.source(id)).find(|source| !source.is_empty());
        let before = std::fs::read(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let text = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&before);
        if source != Some(text) {
            return Err(format!("{} has changed since it was read", file.display()));
        }
        let after = [&before[..before.len() - text.len()], &annotated(text, proposals)].concat();
        Ok(Change { file, before, after })
    };
    // A file that is reached by two names is changed once.
    by_file.filter(|proposals| seen.insert(crate::disk::identity(&proposals[0].anchor.file))).map(change).collect()
}

fn annotated(source: &[u8], proposals: &[Proposal]) -> Vec<u8> {
    let newline: &[u8] = match memchr::memchr2(b'\n', b'\r', source).map(|at| &source[at..]) {
        Some([b'\r', b'\n', ..]) => b"\r\n",
        Some([b'\r', ..]) => b"\r",
        _ => b"\n",
    };
    let (mut output, mut copied) = (Vec::new(), 0);
    let first = proposals[0].anchor.offset as usize;
    if proposals.iter().any(|proposal| !proposal.anchor.short_keywords) && !includes_header(&source[..first]) {
        copied = start_of_code(source);
        output = [&source[..copied], INCLUDE, newline].concat();
    }
    for clauses in proposals.chunk_by(|a, b| a.anchor == b.anchor) {
        let (head, offset) = (clauses[0].anchor.head as usize, clauses[0].anchor.offset as usize);
        let line = &source[memchr::memrchr2(b'\n', b'\r', &source[..head]).map_or(0, |at| at + 1)..];
        let indent = &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()];
        let rest = source[offset..].split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        let (at, separator) = match end_of_bare_line(source, offset) {
            Some(end) => (end, [newline, indent].concat()),
            // A line break would part the rest of the line from a comment that allows something in it.
            None if !matches!(rest.trim_ascii(), b"{" | b";") => (offset, b" ".to_vec()),
            None => (offset, [newline, indent].concat()),
        };
        output.extend(&source[copied..at]);
        clauses.iter().for_each(|clause| output.extend([&separator, clause.addition().text.as_bytes()].concat()));
        copied = at;
    }
    output.extend(&source[copied..]);
    output
}

fn includes_header(source: &[u8]) -> bool {
    source.split(|byte| matches!(byte, b'\n' | b'\r')).any(|line| {
        let directive = line.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii_start);
        let name =
            directive.and_then(|text| text.strip_prefix(b"include")?.split(|byte| b"\"<>".contains(byte)).nth(1));
        name.is_some_and(|name| name == b"surec.h" || name.ends_with(b"/surec.h"))
    })
}

impl Change {
    /// A unified diff, for `patch -p1` or `git apply`.
    pub fn diff(&self, name: &str) -> Vec<u8> {
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(format!("a/{name}")).set_modified_filename(format!("b/{name}"));
        options.create_patch_bytes(&self.before, &self.after).to_bytes()
    }
}
