//! `make mutate` takes too long for every run of the tests. This checks only that each mutation still finds its text.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Deserialize)]
struct Mutation {
    file: String,
    text: String,
}

#[test]
fn each_mutation_applies_to_the_source() {
    let mutations: BTreeMap<String, Mutation> = toml::from_str(include_str!("mutations.toml")).unwrap();
    let applies = |Mutation { file, text }: &Mutation| {
        let source = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap_or_default();
        source.matches(&text.replace(['«', '»'], "")).count() == 1
    };
    let stale: Vec<_> = mutations.iter().filter(|(_, mutation)| !applies(mutation)).map(|entry| entry.0).collect();
    assert!(stale.is_empty(), "the text of these is not in their files exactly once: {stale:?}");
    assert!(mutations.len() >= 20);
}
