//! Any bytes, as a clause among declarations that it can use. The clause is parsed, typed and lowered.
//!
//! The first byte picks the kind of clause.
#![no_main]

use surec::settings::Settings;

const DECLARATIONS: &str = "
struct ring { unsigned head, size : 7; int items[4]; struct ring *next; union { float f; char c; } u; };
enum colour { RED, GREEN };
int total, table[8];
volatile int port;
int twice(int x) _ecv_returns(2 * x);
";
const HEAD: &str = "int f(int n, const int *_ecv_array a, struct ring *r, char *s, double d, enum colour c)";

/// `$` stands for the function's head, and `@` for the input.
const SETTINGS: [&str; 13] = [
    "$ _ecv_pre(@) { return n; }",
    "$ _ecv_post(@) { return n; }",
    "$ _ecv_returns(@) { return n; }",
    "$ _ecv_writes(@) { return total = n; }",
    "$ _ecv_decrease(@) { return n ? f(n - 1, a, r, s, d, c) : 0; }",
    "$ { for (int i = 0; i < n; i++) _ecv_keep(@) { total++; } return 0; }",
    "$ { for (int i = 0; i < n; i++) _ecv_relate(@) { total++; } return 0; }",
    "$ { while (n) _ecv_writes(@) _ecv_decrease(n) { n--; } return 0; }",
    "$ { _ecv_assert(@); return 0; }",
    "typedef int _ecv_invariant(@) small; $ { small i = n; return i; }",
    "_ecv_ghost(@) $ { return n; }",
    "$ { _ecv_ghost(@) return n; }",
    "$ @ { return n; }",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&kind, clause)) = input.split_first() else { return };
    let setting = SETTINGS[usize::from(kind) % SETTINGS.len()].replace('$', HEAD);
    let (before, after) = setting.split_once('@').unwrap();
    let text = [DECLARATIONS.as_bytes(), before.as_bytes(), clause, after.as_bytes()].concat();
    surec::lower::lower(&surec::frontend::parse_preprocessed(&text).unwrap(), &Settings::default());
});
