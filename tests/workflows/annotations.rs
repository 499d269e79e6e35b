//! The pages on annotations, the verified algorithms, and what a mistyped annotation is told.

use crate::support::{Sandbox, repository};
use std::collections::BTreeSet;

const PRELUDE: &str = "#include <ecv.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n";

/// A file of `samples/algorithms`, a function, and one edit in it that breaks its contract.
const FAULTS: &[[&str; 4]] = &[
    ["scanning.c", "find", "at = 0", "at = n > 0"],
    ["scanning.c", "mismatch", "a[at] == b[at]", "a[at] <= b[at]"],
    ["scanning.c", "equal", ">= n", "> 0"],
    ["scanning.c", "count", "++found", "found = 1"],
    ["scanning.c", "max_element", "a[at] > a[best]", "a[at] >= a[best]"],
    ["scanning.c", "min_element", "at = 1", "at = 2"],
    ["bisection.c", "lower_bound", "a[probe] >= key", "a[probe] > key"],
    ["bisection.c", "upper_bound", "high = probe", "high = low"],
    ["bisection.c", "binary_search", "a[at] == key", "a[at] >= key"],
    ["copying.c", "fill", "at < n", "at + 1 < n"],
    ["copying.c", "copy", "= from[at]", "= from[0]"],
    ["copying.c", "reverse_copy", "= from[n - 1 - at]", "= from[at]"],
    ["copying.c", "replace_copy", "from[at] == unwanted", "from[at] != unwanted"],
    ["copying.c", "swap_ranges", "b[at] = kept", "b[at] = a[at]"],
    ["numeric.c", "iota", "++start;", ";"],
    ["numeric.c", "accumulate", "total += a[at]", "total = a[at]"],
    ["numeric.c", "square_root", "probe * probe <= n", "probe * probe < n"],
    ["sorting.c", "insertion_sort", "at > 0", "at > 1"],
    ["sorting.c", "selection_sort", "swap(a, next, least)", "a[next] = a[least]"],
    ["sorting.c", "partition", "a[at] < pivot", "a[at] <= pivot"],
    ["heap.c", "heap_push", "a[at] = kept", "a[at] = item"],
    ["heap.c", "heap_pop", "a[child + 1] < a[child]", "a[child + 1] > a[child]"],
    ["ring_buffer.c", "ring_clear", "r->used = 0", "r->used = 1"],
    ["ring_buffer.c", "ring_put", "(r->oldest + r->used) % RING_SLOTS]", "r->used]"],
    ["ring_buffer.c", "ring_take", "(r->oldest + 1) % RING_SLOTS", "r->oldest + 1"],
    ["hash_table.c", "probe", "slot + 1 : 0", "slot + 1 : 1"],
    ["hash_table.c", "table_contains", "&& t->keys[slot] == key", ""],
    ["hash_table.c", "table_insert", "t->keys[slot] = key", "t->keys[key % TABLE_SLOTS] = key"],
    ["string_copy.c", "string_copy", "length + 1 < size", "length < size"],
];

/// The file, line and verdict of each finding.
fn findings(project: &Sandbox, files: &str) -> BTreeSet<(String, u64, String)> {
    let report = project.sh(&format!("surec check --format json {files}")).json();
    assert_eq!(report["errors"], serde_json::json!([]), "in {files}");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let all = report["obligations"].as_array().unwrap().iter();
    let all = all.map(|it| (text(&it["file"]), it["line"].as_u64().unwrap(), text(&it["verdict"])));
    all.filter(|it| it.2 == "violated" || it.2 == "unproved").collect()
}

fn algorithms() -> Sandbox {
    let project = Sandbox::with(&[]);
    project.copy_in(&repository().join("samples/algorithms"));
    project
}

#[test]
fn each_example_has_the_findings_that_it_marks() {
    let project = Sandbox::with(&[]);
    for page in ["annotations", "tutorial", "migrating"] {
        let text = std::fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
        let examples: Vec<&str> = text.split("```c\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        assert!(!examples.is_empty());
        for (number, example) in examples.into_iter().enumerate() {
            let (name, source) = (format!("{page}-{number}.c"), format!("{PRELUDE}{example}"));
            project.write(&name, &source);
            let marks = (1..).zip(source.lines()).filter_map(|(at, line)| Some((at, line.split_once("// ")?.1)));
            let expected = marks.map(|(line, verdict)| (name.clone(), line, verdict.to_owned())).collect();
            assert_eq!(findings(&project, &name), expected, "{example}");
            project.sh(&format!("cc -fsyntax-only -I\"$(surec headers)\" {name}")).exits(0);
        }
    }
}

#[test]
fn the_algorithms_are_proved_with_nothing_assumed() {
    let project = algorithms();
    let report = project.sh("surec check --format json *.c").exits(0).json();
    assert_eq!(report["assumptions"], serde_json::json!([]));
    project.sh("cc -fsyntax-only -Wall -Werror -I\"$(surec headers)\" *.c").exits(0);
}

#[test]
fn one_edit_to_an_algorithm_is_violated() {
    let project = algorithms();
    for [file, function, right, wrong] in FAULTS {
        let source = project.read(file);
        let head = source.find(&format!(" {function}(")).unwrap();
        let (start, end) = (head + source[head..].find("\n{").unwrap(), head + source[head..].find("\n}").unwrap());
        assert!(source[start..end].contains(right), "no `{right}` in {function}");
        project.write("faulty.c", [&source[..start], &source[start..].replacen(right, wrong, 1)].concat());
        let lines = [head, end].map(|at| source[..=at].lines().count() as u64);
        let found = findings(&project, "faulty.c");
        let is_own = |it: &(String, u64, String)| (lines[0]..=lines[1] + 1).contains(&it.1) && it.2 == "violated";
        assert!(found.iter().any(is_own), "{function}: {found:?}");
    }
}

#[test]
fn names_order_and_neighbours_change_no_verdict() {
    let project = algorithms();
    let mut functions = Vec::new();
    for file in ["scanning.c", "bisection.c", "copying.c", "numeric.c"] {
        let source = project.read(file);
        let after_includes = &source[source.find("\n\n").unwrap()..];
        functions.extend(after_includes.split_inclusive("\n}\n").map(str::to_owned));
    }
    let prototype = |function: &String| Some(format!("{};\n", function.lines().find(|line| line.ends_with(')'))?));
    let prototypes: String = functions.iter().filter_map(prototype).collect();
    functions.reverse();
    functions.insert(3, "int tally;\nint unrelated(char *p) { return tally = *p; }\n".to_owned());
    project
        .write("mixed.c", format!("#include \"sequences.h\"\n#include <stdint.h>\n{prototypes}{}", functions.concat()));
    project
        .sh(r"sed -E 's/\<at\>/a0/g; s/\<n\>/zz/g; s/\<a\>/items/g; s/\<low\>/y/g; s/\<k\>/i/g' mixed.c > renamed.c")
        .exits(0);
    assert_eq!(findings(&project, "renamed.c"), BTreeSet::new());
}

#[test]
fn a_mistyped_annotation_is_told_its_place_and_cause() {
    for (function, column, message) in [
        ("int f(int x, int y) pre(x > 0, y > 0) { return x; }", 30, "separated by `;`, not `,`"),
        ("int f(int x) pre(old x > 0) { return x; }", 22, "`old` has no meaning in a precondition"),
        ("int f(int x) post(x++ > 0) { return x; }", 20, "cannot have side effects"),
        ("int f(int x) post(bump() > 0) { return x; }", 19, "`bump` changes memory"),
        ("int f(int length) pre(lenght > 0) { return 0; }", 23, "did you mean `length`?"),
        ("int f(int x) post(reslt > 0) { return x; }", 19, "did you mean `result`?"),
        ("int f(int x) pre(result > 0) { return x; }", 18, "`result` has a meaning only in a postcondition"),
        ("int f(int x) pre(bumb(x)) { return x; }", 18, "did you mean `bump`?"),
        ("int f(int * array v) pre(v.limit > 0) { return 0; }", 26, "the nearest is `lim`"),
        ("int f(int * array v) pre(v->lim > 0) { return 0; }", 26, "write `.lim`"),
        ("int f(int * array v) pre(0 in v) { return 0; }", 31, "write `v.all` or `v.indices`"),
        ("int f(int x) requires(x > 0) { return x; }", 14, "write `pre`"),
        ("int f(void) { ghost(return 1;) return 0; }", 21, "ghost code cannot have this statement"),
        ("int f(void) { ghost(for (;;) {}) return 0; }", 21, "a ghost loop must end"),
        ("int f(void) { ghost(int y = 1;) return y; }", 40, "`y` is a ghost"),
    ] {
        let source = format!("#include <ecv.h>\nint g; int bump(void) {{ return g = 1; }}\n{function}\n");
        let project = Sandbox::with(&[("typo.c", &source)]);
        project.sh("surec check --format gcc typo.c").exits(2).says(&format!("typo.c:3:{column}: error")).says(message);
    }
}
