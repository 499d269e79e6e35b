//! The system headers that the code includes, each after the user's macros that steer it.

use crate::frontend::{Directive, Unit};
use crate::runnable::Sources;
use rustc_hash::FxHashSet;

fn names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')
}

/// The user's macros that the unit's system headers name, directly or through one another.
fn steering_macros<'u>(sources: &Sources, unit: &'u Unit) -> FxHashSet<&'u str> {
    let headers = unit.unread_files().filter_map(|file| std::fs::read(sources.parsed.files.path(file)).ok());
    let (mut texts, mut found): (Vec<Vec<u8>>, _) = (headers.collect(), FxHashSet::default());
    while !texts.is_empty() {
        let named: FxHashSet<&[u8]> = texts.iter().flat_map(|text| names(text)).collect();
        let is_new = |name: &str| named.contains(name.as_bytes()) && !found.contains(name);
        let new: Vec<&Directive> =
            unit.system_directives.iter().filter(|it| it.macro_name.as_deref().is_some_and(is_new)).collect();
        found.extend(new.iter().filter_map(|it| it.macro_name.as_deref()));
        texts = new.iter().map(|it| it.text.clone().into_bytes()).collect();
    }
    found
}

/// The macros end with their unit's includes, because the code is preprocessed already.
pub fn includes(sources: &Sources, units: &[usize]) -> String {
    let (mut text, mut included) = (String::new(), FxHashSet::default());
    for unit in units.iter().map(|&unit| &sources.parsed.units[unit]) {
        let steering = steering_macros(sources, unit);
        let mut defined = indexmap::IndexSet::new();
        for Directive { text: line, macro_name } in &unit.system_directives {
            let is_wanted = macro_name.as_deref().map_or_else(|| included.insert(line), |name| steering.contains(name));
            if is_wanted {
                defined.extend(macro_name);
                text += &format!("#{line}\n");
            }
        }
        text.extend(defined.into_iter().map(|name: &String| format!("#undef {name}\n")));
    }
    text
}
