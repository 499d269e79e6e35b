//! The contracts of the standard library, as a unit of their own.

use std::path::Path;

use bumpalo::Bump;

use super::headers::library_files;
use super::keywords::{define_keywords, prefix_keywords};
use super::scan::{File, Stream};
use super::source_file::SourceFile;
use super::unit::LocalUnit;
use super::{Rank, Target};

/// Names the contract that a function of the `printf` or `scanf` family has where its format is a literal.
pub const LITERAL_PREFIX: &str = "__literal_";

fn spelling(rank: Rank, signed: bool) -> String {
    let name = match rank {
        Rank::Char => "char",
        Rank::Short => "short",
        Rank::Int => "int",
        Rank::Long => "long",
        Rank::LongLong => "long long",
        Rank::Int128 => "__int128",
    };
    format!("{} {name}", if signed { "signed" } else { "unsigned" })
}

/// Parses the declarations of `names`, and those that they need. `headers` is the folder that holds the files.
pub fn read<'n>(names: impl IntoIterator<Item = &'n str>, target: Target, headers: &Path) -> LocalUnit {
    let predeclared = format!(
        "typedef {} size_t;\ntypedef {} ptrdiff_t;\ntypedef {} wchar_t;\n",
        spelling(target.size_t, false),
        spelling(target.ptrdiff_t, true),
        spelling(target.wchar_t, target.wchar_signed),
    );
    let mut files = vec![("<built-in>".into(), predeclared.into_bytes())];
    files.extend(library_files().map(|(path, bytes)| (headers.join(path), bytes.to_vec())));
    let (paths, sources): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let arena = Bump::new();
    let mut stream = Stream::default();
    for ((index, path), bytes) in (0..).zip(paths).zip(&sources) {
        stream.files.push(File::system(path));
        stream.tokens.extend(SourceFile::read(index, bytes, &arena).tokens);
    }
    define_keywords(&mut stream.macros, 0);
    prefix_keywords(&mut stream.tokens, &stream.macros);
    let mut local = LocalUnit::default();
    let names = names.into_iter().flat_map(|name| {
        let plain = name.strip_prefix("__builtin_").unwrap_or(name);
        let literal = (name.ends_with("printf") || name.ends_with("scanf")).then(|| format!("{LITERAL_PREFIX}{plain}"));
        let stores = ["__model_scan_value", "__model_scan_text"].into_iter().filter(|_| name.ends_with("scanf"));
        [name]
            .into_iter()
            .chain(literal.as_deref())
            .chain(stores)
            .map(|name| &*arena.alloc_str(name))
            .collect::<Vec<_>>()
    });
    local.parse(stream, target, names, &arena);
    local.set_sources(sources);
    local
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::Parsed;
    use crate::frontend::token::tokenize;

    #[test]
    fn every_declaration_parses() {
        let arena = Bump::new();
        let names = library_files().flat_map(|(_, bytes)| tokenize(bytes, &arena)).map(|token| token.text);
        let mut parsed = Parsed::default();
        let library = read(names, Target::default(), Path::new("")).join(&mut parsed, 0);
        assert_eq!((parsed.errors, parsed.warnings), (vec![], vec![]));
        assert!(library.items.len() > 100);
    }
}
