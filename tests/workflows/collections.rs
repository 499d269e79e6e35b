//! Verdicts on generated claims about sums, counts, bags and sets, against their truth on every small input.

#[path = "../support/random.rs"]
mod random;

use crate::support::Sandbox;
use random::{Random, seeds};
use std::collections::BTreeSet;

const CLAIMS_OF_EACH_KIND: usize = 12;
const HEAD: &str = "(int * array a, int i, int j, int x) \
    pre(a.lwb == 0; a.lim == 4; i in 0..3; j in 0..3; x in 0..2; forall k in 0..3 :- a[k] in 0..2)";

#[derive(Clone, Copy)]
struct State {
    old: [i64; 4],
    new: [i64; 4],
    i: i64,
    j: i64,
    x: i64,
}

/// Some text, and what it means. `None` is undefined.
struct Phrase<T> {
    text: String,
    value: Meaning<T>,
}

type Meaning<T> = Box<dyn Fn(&State) -> Option<T>>;

fn phrase<T>(text: String, value: impl Fn(&State) -> Option<T> + 'static) -> Phrase<T> {
    Phrase { text, value: Box::new(value) }
}

type Named<F> = (&'static str, F);
type Number = fn(&State) -> i64;
type Change = fn(&State, Vec<i64>) -> Vec<i64>;
type Fold = fn(&[i64]) -> Option<i64>;
type View = fn(Vec<i64>) -> Vec<i64>;
type Code = fn(&mut State);

fn sequence(random: &mut Random) -> Phrase<Vec<i64>> {
    let lows: [Named<Number>; 5] =
        [("0", |_| 0), ("0", |_| 0), ("i", |s| s.i), ("j", |s| s.j), ("(i + 1)", |s| s.i + 1)];
    let highs: [Named<Number>; 4] = [("a.upb", |_| 3), ("i", |s| s.i), ("j", |s| s.j), ("(i - 1)", |s| s.i - 1)];
    let ((from, low), (to, high), is_old) = (random.pick(&lows), random.pick(&highs), random.one_in(2));
    let text = format!("(for k in {from}..{to} yield {}a[k])", if is_old { "old " } else { "" });
    let plain = move |s: &State| (low(s)..=high(s)).map(|k| if is_old { s.old } else { s.new }[k as usize]).collect();
    let changes: [Named<Change>; 7] = [
        ("#", |_, all| all),
        ("#", |_, all| all),
        ("(those e in # :- e == x)", |s, all| all.into_iter().filter(|&e| e == s.x).collect()),
        ("(those e in # :- e > 0)", |_, all| all.into_iter().filter(|&e| e > 0).collect()),
        ("(for e in # yield e - 1)", |_, all| all.into_iter().map(|e| e - 1).collect()),
        ("#.append(x)", |s, all| [all, vec![s.x]].concat()),
        ("#.rev()", |_, all| all.into_iter().rev().collect()),
    ];
    let (pattern, change) = random.pick(&changes);
    phrase(pattern.replace('#', &text), move |s| Some(change(s, plain(s))))
}

fn number(random: &mut Random, depth: u32) -> Phrase<i64> {
    if depth > 0 && random.one_in(3) {
        let (a, b) = (number(random, 0), number(random, 0));
        return phrase(format!("({} + {})", a.text, b.text), move |s| Some((a.value)(s)? + (b.value)(s)?));
    }
    if random.one_in(6) {
        let leaves: [Named<Number>; 3] = [("x", |s| s.x), ("a[i]", |s| s.new[s.i as usize]), ("0", |_| 0)];
        let (text, value) = random.pick(&leaves);
        return phrase(text.to_owned(), move |s| Some(value(s)));
    }
    let folds: [Named<Fold>; 9] = [
        ("(+ over #)", |all| Some(all.iter().sum())),
        ("(+ over #)", |all| Some(all.iter().sum())),
        ("(* over #)", |all| Some(all.iter().product())),
        ("(^ over #)", |all| Some(all.iter().fold(0, |a, b| a ^ b))),
        ("#.count", |all| Some(all.len() as i64)),
        ("#.ran.count", |all| Some(all.iter().collect::<BTreeSet<_>>().len() as i64)),
        ("#.append(1).min()", |all| all.iter().copied().chain([1]).min()),
        ("#.max()", |all| all.iter().copied().max()),
        ("#.permndec().head()", |all| all.iter().copied().min()),
    ];
    let ((pattern, fold), elements) = (random.pick(&folds), sequence(random));
    phrase(pattern.replace('#', &elements.text), move |s| fold(&(elements.value)(s)?))
}

fn claim(random: &mut Random) -> Phrase<bool> {
    if random.one_in(4) {
        let views: [Named<View>; 3] = [
            ("", |all| all),
            (".ranb", |mut all| {
                all.sort_unstable();
                all
            }),
            (".ran", |all| all.into_iter().collect::<BTreeSet<_>>().into_iter().collect()),
        ];
        let ((member, view), a, b) = (random.pick(&views), sequence(random), sequence(random));
        let text = format!("{}{member} == {}{member}", a.text, b.text);
        return phrase(text, move |s| Some(view((a.value)(s)?) == view((b.value)(s)?)));
    }
    let (a, b, is_equality) = (number(random, 1), number(random, 1), random.one_in(2));
    let text = format!("{} {} {}", a.text, if is_equality { "==" } else { "<=" }, b.text);
    phrase(text, move |s| (a.value)(s).zip((b.value)(s)).map(|(a, b)| if is_equality { a == b } else { a <= b }))
}

/// A function that asserts a claim after some stores, and on how many inputs that fails, up to `enough`.
fn function(random: &mut Random, enough: usize) -> (String, usize) {
    let stores: [Named<Code>; 3] = [
        ("", |_| {}),
        ("a[i] = x;", |s| s.new[s.i as usize] = s.x),
        ("int t = a[i]; a[i] = a[j]; a[j] = t;", |s| s.new.swap(s.i as usize, s.j as usize)),
    ];
    let ((code, run), claim) = (random.pick(&stores), claim(random));
    // Stepping by a number prime to the count visits every input, in a scattered order.
    let states = (0..3888).map(|number: i64| number * 1237 % 3888).map(|number| {
        let old = [1, 3, 9, 27].map(|unit| number / unit % 3);
        let mut state = State { old, new: old, x: number / 81 % 3, i: number / 243 % 4, j: number / 972 };
        run(&mut state);
        state
    });
    let failures = states.filter(|state| (claim.value)(state) != Some(true)).take(enough).count();
    (format!("{HEAD} {{ {code} assert({}); }}", claim.text), failures)
}

#[test]
fn only_true_claims_are_proved_and_only_false_ones_violated() {
    const RARELY: usize = 200;
    let (mut proved, mut violated, mut total) = (0, 0, 0);
    for seed in seeds(2) {
        let (mut random, mut functions) = (Random(seed), Vec::new());
        for wanted in [0..1, 1..RARELY] {
            let fitting = std::iter::repeat_with(|| function(&mut random, RARELY)).filter(|it| wanted.contains(&it.1));
            functions.extend(fitting.take(CLAIMS_OF_EACH_KIND));
        }
        let lines: Vec<String> = functions.iter().enumerate().map(|(at, it)| format!("void f{at}{}", it.0)).collect();
        let project = Sandbox::with(&[("claims.c", &format!("#include <ecv.h>\n{}\n", lines.join("\n")))]);
        let report = project.sh("surec check --format json claims.c").json();
        assert_eq!(report["errors"], serde_json::json!([]));
        for obligation in report["obligations"].as_array().unwrap().iter().filter(|it| it["check"] == "assertion") {
            let at = obligation["line"].as_u64().unwrap() as usize - 2;
            let (is_proved, is_violated) = (obligation["verdict"] == "proved", obligation["verdict"] == "violated");
            assert!(if functions[at].1 == 0 { !is_violated } else { !is_proved }, "seed {seed}: {}", lines[at]);
            (proved, violated) = (proved + usize::from(is_proved), violated + usize::from(is_violated));
        }
        total += CLAIMS_OF_EACH_KIND;
    }
    eprintln!("of {total} true and {total} false claims: {proved} proved, {violated} violated");
    assert!(2 * proved > total && 2 * violated > total);
}
