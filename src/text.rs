//! Small pieces of wording that messages share.

use std::borrow::Cow;

/// An error for a mistyped name, which offers the nearest known one.
pub fn unknown_name<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match known.into_iter().min_by_key(|candidate| strsim::damerau_levenshtein(name, candidate)) {
        Some(nearest) => format!("unknown {kind} `{name}`; the nearest is `{nearest}`"),
        None => format!("unknown {kind} `{name}`"),
    }
}

/// The known name that a slip of the fingers would turn into this one.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = known.into_iter().map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate));
    distances.min().filter(|&(distance, _)| distance <= name.len() / 3).map(|found| found.1)
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text that stays on one line and cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unprintable = |c: char| c.is_control() && c != '\t';
    if text.contains(unprintable) { text.replace(unprintable, " ").into() } else { text.into() }
}
