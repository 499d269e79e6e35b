//! Whether some clauses imply another, judged from their text. "No" may be wrong; "yes" is not.
//!
//! It follows `&&`, `=>`, ranges and linear comparisons. Any other claim implies only itself.

use std::collections::BTreeMap;

type Tokens<'a> = &'a [&'a str];

const LONG_OPERATORS: [&str; 12] = ["->", "=>", "<=", ">=", "==", "!=", "&&", "||", "<<", ">>", "..", ":-"];
/// Each of these reaches to the end of its bracket.
const BINDERS: [&str; 6] = ["forall", "exists", "those", "that", "any", "for"];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "in"];
/// With one of these outside brackets, a comparison's sides are not plain sums.
const LOOSE_OPERATORS: [&str; 11] = ["!=", "||", "|", "&", "^", "<<", ">>", "holds", "over", "?", ";"];

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if is_word_char(first) {
            rest.find(|c| !is_word_char(c)).unwrap_or(rest.len())
        } else if matches!(first, '"' | '\'') {
            // What follows a literal is never taken apart.
            rest.len()
        } else if LONG_OPERATORS.iter().any(|operator| rest.starts_with(operator)) {
            2
        } else {
            first.len_utf8()
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The clause with each name of `from` replaced by the one at its position in `to`.
pub fn rename(clause: &str, from: &[String], to: &[String]) -> String {
    let tokens = tokens(clause);
    let renamed = tokens.iter().enumerate().map(|(index, &token)| {
        let is_member = index > 0 && matches!(tokens[index - 1], "." | "->");
        let position = from.iter().position(|name| name == token).filter(|_| !is_member);
        position.and_then(|position| to.get(position)).map_or(token, String::as_str)
    });
    renamed.collect::<Vec<_>>().join(" ")
}

/// The positions of the tokens that lie outside all brackets and binders.
fn outermost(tokens: Tokens) -> Vec<usize> {
    let mut depth = 0;
    let mut positions = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match *token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            _ if depth > 0 => {}
            _ if BINDERS.contains(token) => break,
            _ => positions.push(index),
        }
    }
    positions
}

fn find(tokens: Tokens, operators: &[&str]) -> Vec<usize> {
    outermost(tokens).into_iter().filter(|&index| operators.contains(&tokens[index])).collect()
}

fn split<'a>(tokens: Tokens<'a>, operator: &str) -> Option<(Tokens<'a>, Tokens<'a>)> {
    find(tokens, &[operator]).first().map(|&index| (&tokens[..index], &tokens[index + 1..]))
}

fn unbracketed(mut tokens: Tokens<'_>) -> Tokens<'_> {
    let is_balanced = |inner: Tokens| {
        let step = |depth: usize, token: &&str| match *token {
            "(" => Some(depth + 1),
            ")" => depth.checked_sub(1),
            _ => Some(depth),
        };
        inner.iter().try_fold(0, step).is_some()
    };
    while let ["(", inner @ .., ")"] = tokens
        && is_balanced(inner)
    {
        tokens = inner;
    }
    tokens
}

/// Coefficients by the text of their terms. The empty text is the constant.
#[derive(Clone, Debug, Default, PartialEq)]
struct Sum(BTreeMap<String, i128>);

impl Sum {
    fn term(text: &str, coefficient: i128) -> Sum {
        Sum([(text.to_owned(), coefficient)].into())
    }

    fn plus(&self, factor: i128, other: &Sum) -> Option<Sum> {
        let mut sum = self.clone();
        for (term, coefficient) in &other.0 {
            let entry = sum.0.entry(term.clone()).or_default();
            *entry = entry.checked_add(coefficient.checked_mul(factor)?)?;
        }
        Some(sum)
    }

    fn is_never_positive(&self) -> bool {
        self.0.iter().all(|(term, &coefficient)| coefficient == 0 || (term.is_empty() && coefficient < 0))
    }

    fn parse(tokens: Tokens) -> Option<Sum> {
        let tokens = unbracketed(tokens);
        let whole = || Some(Sum::term(&tokens.join(" "), 1));
        if [&LOOSE_OPERATORS[..], &COMPARISONS, &["&&", "=>"]].iter().any(|set| !find(tokens, set).is_empty()) {
            return whole();
        }
        let follows_operand =
            |&index: &usize| index > 0 && tokens[index - 1].ends_with(|c| is_word_char(c) || c == ']' || c == ')');
        if let Some(index) = find(tokens, &["+", "-"]).into_iter().rfind(follows_operand) {
            if may_end_in_cast(&tokens[..index]) {
                return whole();
            }
            let sign = if tokens[index] == "+" { 1 } else { -1 };
            return Sum::parse(&tokens[..index])?.plus(sign, &Sum::parse(&tokens[index + 1..])?);
        }
        match tokens {
            [] => None,
            [word] if word.starts_with(|c: char| c.is_ascii_digit()) => Some(Sum::term("", integer(word)?)),
            ["-", word] => Sum::default().plus(-1, &Sum::parse(&[word])?),
            [factor, "*", rest @ ..] if find(rest, &["/", "%", "idiv", "imod"]).is_empty() => match integer(factor) {
                Some(factor) => Sum::default().plus(factor, &Sum::parse(rest)?),
                None => whole(),
            },
            [pointer @ .., ".", "upb"] if find(pointer, &["/", "%", "*", "-", "~", "!", "idiv", "imod"]).is_empty() => {
                Sum::term(&format!("{} . lim", pointer.join(" ")), 1).plus(-1, &Sum::term("", 1))
            }
            _ => whole(),
        }
    }
}

/// Whether the tokens end in brackets that could hold a type.
fn may_end_in_cast(tokens: Tokens) -> bool {
    let [before @ .., ")"] = tokens else { return false };
    let mut outside = before.iter().rev().skip_while(|token| **token == "*" || token.starts_with(is_word_char));
    outside.next() == Some(&"(") && !outside.next().is_some_and(|name| name.starts_with(is_word_char))
}

fn integer(word: &str) -> Option<i128> {
    match word.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => word.parse().ok().filter(|_| word == "0" || !word.starts_with('0')),
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Claim {
    NotPositive(Sum),
    Implies(Vec<Claim>, Vec<Claim>),
    Opaque(String),
}

/// The claims that a clause joins.
fn claims(tokens: Tokens) -> Vec<Claim> {
    let tokens = unbracketed(tokens);
    let opaque = || vec![Claim::Opaque(tokens.join(" "))];
    if !find(tokens, &["?", ";"]).is_empty() {
        opaque()
    } else if let Some((guard, conclusion)) = split(tokens, "=>") {
        vec![Claim::Implies(claims(guard), claims(conclusion))]
    } else if let Some((left, right)) = split(tokens, "&&").filter(|_| split(tokens, "||").is_none()) {
        [claims(left), claims(right)].concat()
    } else {
        comparison(tokens).map_or_else(opaque, |sums| sums.into_iter().map(Claim::NotPositive).collect())
    }
}

/// Sums that are all at most zero exactly when the comparison holds.
fn comparison(tokens: Tokens) -> Option<Vec<Sum>> {
    let has_fraction =
        tokens.windows(2).any(|pair| pair[1] == "." && pair[0].starts_with(|c: char| c.is_ascii_digit()));
    let [at] = find(tokens, &COMPARISONS)[..] else { return None };
    if has_fraction || !find(tokens, &LOOSE_OPERATORS).is_empty() {
        return None;
    }
    let (left, right) = (&tokens[..at], &tokens[at + 1..]);
    let at_most = |a, b, gap| Sum::parse(a)?.plus(-1, &Sum::parse(b)?)?.plus(gap, &Sum::term("", 1));
    Some(match tokens[at] {
        "<" => vec![at_most(left, right, 1)?],
        "<=" => vec![at_most(left, right, 0)?],
        ">" => vec![at_most(right, left, 1)?],
        ">=" => vec![at_most(right, left, 0)?],
        "==" => vec![at_most(left, right, 0)?, at_most(right, left, 0)?],
        _ => {
            let (low, high) = split(unbracketed(right), "..")?;
            vec![at_most(low, left, 0)?, at_most(left, high, 0)?]
        }
    })
}

#[derive(Clone)]
pub struct Facts(Vec<Claim>);

impl Facts {
    pub fn new(clauses: &[String]) -> Facts {
        Facts(Vec::new()).with(clauses.iter().flat_map(|clause| claims(&tokens(clause))))
    }

    pub fn imply(&self, clause: &str) -> bool {
        self.give(&claims(&tokens(clause)))
    }

    /// Adds claims, and the conclusions of the implications whose guards then hold.
    fn with(mut self, claims: impl IntoIterator<Item = Claim>) -> Facts {
        self.0.extend(claims);
        loop {
            let plain = Facts(self.0.iter().filter(|claim| !matches!(claim, Claim::Implies(..))).cloned().collect());
            let ready = self.0.iter().position(|claim| matches!(claim, Claim::Implies(guard, _) if plain.give(guard)));
            match ready.map(|index| self.0.swap_remove(index)) {
                Some(Claim::Implies(_, conclusion)) => self.0.extend(conclusion),
                _ => return self,
            }
        }
    }

    fn give(&self, goals: &[Claim]) -> bool {
        goals.iter().all(|goal| match goal {
            _ if self.0.contains(goal) => true,
            Claim::Opaque(_) => false,
            Claim::Implies(guard, conclusion) => self.clone().with(guard.iter().cloned()).give(conclusion),
            Claim::NotPositive(sum) => self.bound(sum, 2),
        })
    }

    /// Whether at most `steps` of the known inequalities add up to the goal.
    fn bound(&self, goal: &Sum, steps: u32) -> bool {
        let helps = |fact: &Claim| match fact {
            Claim::NotPositive(known) => goal.plus(-1, known).is_some_and(|rest| self.bound(&rest, steps - 1)),
            _ => false,
        };
        goal.is_never_positive() || (steps > 0 && self.0.iter().any(helps))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn implies(known: &str, clause: &str) -> bool {
        Facts::new(&known.split(" ; ").map(str::to_owned).collect::<Vec<_>>()).imply(clause)
    }

    #[test]
    fn weaker_clauses_follow() {
        for (known, clause) in [
            ("p != NULL", "(p!=NULL)"),
            ("n <= 8", "n < 10"),
            ("(a > 0 => b > 0) && c > 0 => p != NULL", "(a > 0 => b > 0) && c > 0 => p != NULL"),
            ("n < a.lim", "n <= a.upb"),
            ("i in 0..7", "i >= -1 && 2 * i <= 14"),
            ("i < n ; n <= a.lim", "i <= a.upb"),
            ("p != NULL", "n > 0 => p != NULL"),
            ("n > 0 => n <= a.lim", "n > 4 => n - 1 <= a.lim"),
            ("forall k in 0..n :- a[k] > 0 && b[k] > 0", "forall k in 0..n :- a[k] > 0 && b[k] > 0"),
        ] {
            assert!(implies(known, clause), "{known} implies {clause}");
        }
    }

    #[test]
    fn stronger_clauses_do_not() {
        for (known, clause) in [
            ("n <= a.lim", "n <= a.upb"),
            ("n <= a.lim", "n + 1 <= a.lim"),
            ("n > 0 => p != NULL", "p != NULL"),
            ("n > 4 => p != NULL", "n > 0 => p != NULL"),
            ("a < 1 || b < 1 && c < 1", "c < 1"),
            ("forall k in 0..n :- a[k] > 0 && m > 0", "m > 0"),
            ("a - (b - c) <= 0", "a - b - c <= 0"),
            ("(uint8_t)-x <= 3 ; x <= 0", "(uint8_t)-y <= 3"),
            ("x < 2 * a.upb", "x < 2 * a.lim - 3"),
            ("x <= 2 * a / 4", "x <= a / 4 + a / 4"),
            ("c ? a < 1 : b < 1 && d < 1", "d < 1"),
            ("x < 1.5", "x <= 0.5"),
        ] {
            assert!(!implies(known, clause), "{known} does not imply {clause}");
        }
    }

    #[test]
    fn renaming_leaves_members_alone() {
        let names = |list: &[&str]| list.iter().map(|name| name.to_string()).collect::<Vec<_>>();
        assert_eq!(rename("n < p->n", &names(&["p", "n"]), &names(&["q", "size"])), "size < q -> n");
    }
}
