//! Where the clauses of a function or a loop go.

use crate::frontend::{Addition, Parsed, Unit};
use crate::ir::{Function, Loop};
use lang_c::ast::ExternalDeclaration;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Anchor {
    pub file: PathBuf,
    /// The end of the head and of any clauses that it has, in bytes after any byte order mark.
    pub offset: u32,
    /// The same for the start of the head.
    pub head: u32,
    /// Whether the file includes `ecv.h`.
    pub short_keywords: bool,
}

impl Anchor {
    pub fn addition(&self, keyword: &str, text: &str) -> Addition {
        let text = format!("{}{keyword}({text})", if self.short_keywords { "" } else { "_ecv_" });
        Addition { file: self.file.clone(), offset: self.offset, text }
    }

    /// `None` inside a macro's expansion.
    fn before(parsed: &Parsed, unit: &Unit, head: usize, next: usize, short_keywords: bool) -> Option<Anchor> {
        let (first, last) = (unit.token(head), (head..next).map(|at| unit.token(at)).rfind(|it| it.bytes.is_some())?);
        let (start, offset) = last.bytes?;
        let is_written = unit.source(last.file).get(start..offset) == Some(last.text.as_bytes());
        if !last.last || last.file != first.file || (last.bytes == first.bytes && !is_written) {
            return None;
        }
        let file = parsed.files.path(last.file).to_owned();
        Some(Anchor { file, offset: offset as u32, head: first.bytes?.0 as u32, short_keywords })
    }
}

/// The unit and the item of a function's definition.
fn definition<'p>(parsed: &'p Parsed, function: &Function) -> Option<(&'p Unit, &'p crate::frontend::Item)> {
    let (unit, name) = (parsed.units.get(function.loc.tokens.unit as usize)?, function.loc.tokens.start as usize);
    let index = unit.items.partition_point(|item| unit.tokens(item.declaration.span).end <= name);
    unit.items.get(index).filter(|item| !item.system).map(|item| (unit, item))
}

pub fn function_anchor(parsed: &Parsed, function: &Function) -> Option<Anchor> {
    let (unit, item) = definition(parsed, function)?;
    let ExternalDeclaration::FunctionDefinition(own) = &item.declaration.node else { return None };
    let name = function.loc.tokens.start as usize;
    let body = match own.node.declarations.first() {
        Some(old_style) => unit.tokens(old_style.span).start,
        None => unit.tokens(own.node.statement.span).start,
    };
    let anchor = Anchor::before(parsed, unit, name, body, item.ecv_pointers)?;
    let first = unit.token(unit.tokens(item.declaration.span).start.min(name)).bytes;
    Some(Anchor { head: first.map_or(anchor.head, |bytes| anchor.head.min(bytes.0 as u32)), ..anchor })
}

/// `None` also for a loop that is made of `goto`.
pub fn loop_anchor(parsed: &Parsed, function: &Function, found: &Loop) -> Option<Anchor> {
    let (unit, item) = definition(parsed, function)?;
    let keyword = found.loc.tokens.start as usize;
    let mut next = match unit.token(keyword).text {
        "do" => keyword + 1,
        "for" | "while" => unit.after_group(keyword + 1),
        _ => return None,
    };
    while matches!(unit.token(next).text, "_ecv_keep" | "_ecv_relate" | "_ecv_writes" | "_ecv_decrease") {
        next = unit.after_group(next + 1);
    }
    Anchor::before(parsed, unit, keyword, next, item.ecv_pointers)
}
