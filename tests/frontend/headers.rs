//! Under an ordinary compiler, annotations leave no trace.

use std::process::Command;

use surec::frontend::{HEADERS, headers_folder};

use crate::{Project, compilers};

/// Text between `«` and `»` is annotation.
const PROGRAM: &str = "
INCLUDE
#include <string.h>
«ghost(integer twice(integer n) returns(2 * n);)»
typedef unsigned «invariant(value < 60)» minute;
struct ring { minute used; «ghost(int added;) invariant(used < 8)» };
«spec» int find(const int * «array null» v, int n, «out» int *at) «ghost(integer g)»
«pre(v != 0; n in 0..v.lim) writes(*at) assume(n < 9) decrease(n)»
«post(result => exists k in 0..(n - 1) :- v[k] == 0)»
{
    int i, pre = 0;
    «ghost(integer steps = 0;)»
    for (i = 0; i < n; i++)
    «writes(i; pre) keep(forall k in 0..(i - 1) :- v[k] != 0) relate(prev(i) < i) decrease(n - i)»
    {
        «assert(i in v.indices);»
        pre += *«not_null»(v + i);
    }
    *at = pre;
    return i;
}
";

fn variant(annotation: impl Fn(&str) -> String, header: Option<&str>) -> String {
    let include = header.map_or(String::new(), |name| format!("#include <{name}>"));
    let program = PROGRAM.replace("INCLUDE", &include);
    program
        .split(['«', '»'])
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 { annotation(part) } else { part.into() })
        .collect()
}

fn prefixed(annotation: &str) -> String {
    let macros =
        "ghost invariant spec array null out pre post writes assume decrease keep relate assert not_null returns";
    let words = annotation.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let is_keyword = |word: &str| macros.split(' ').any(|name| name == word.trim_end_matches(['(', ' ']));
    words.map(|word| if is_keyword(word) { format!("_ecv_{word}") } else { word.into() }).collect()
}

fn object_code(compiler: &str, options: &str, source: &str) -> Vec<u8> {
    let project = Project::new(&[("a.c", source)]);
    let mut command = Command::new(compiler);
    command
        .current_dir(project.path())
        .args("-Wall -Wextra -pedantic -Werror -c a.c".split(' '))
        .args(options.split(' '));
    let output = command.arg("-I").arg(headers_folder().unwrap()).output().unwrap();
    assert!(output.status.success(), "{compiler} {options}: {}", String::from_utf8_lossy(&output.stderr));
    std::fs::read(project.path().join("a.o")).unwrap()
}

#[test]
fn annotated_code_compiles_to_the_same_object_code() {
    let plain = variant(|_| String::new(), None);
    let annotated = [variant(str::to_owned, Some("ecv.h")), variant(prefixed, Some("surec.h"))];
    for compiler in compilers() {
        for options in ["-std=c89 -O0", "-std=c11 -O2"] {
            let expected = object_code(compiler, options, &plain);
            assert!(
                annotated.iter().all(|source| object_code(compiler, options, source) == expected),
                "{compiler} {options}"
            );
        }
    }
    let outlines = annotated.map(|source| Project::new(&[("a.c", source)]).view("", crate::outline::outline));
    assert_eq!(outlines[0], outlines[1]);
}

#[test]
fn assert_h_may_come_before_or_after() {
    for compiler in compilers() {
        for includes in ["#include <assert.h>\n#include <ecv.h>", "#include <ecv.h>\n#include <assert.h>"] {
            let object = object_code(compiler, "-O0", &format!("{includes}\nvoid f(int x) {{ assert(x > 12345); }}\n"));
            assert!(object.windows(9).any(|bytes| bytes == b"x > 12345"), "{compiler} dropped the assertion");
        }
    }
}

#[test]
fn the_folder_holds_the_headers() {
    for (name, text) in HEADERS {
        assert_eq!(std::fs::read_to_string(headers_folder().unwrap().join(name)).unwrap(), *text);
    }
}
