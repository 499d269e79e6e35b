//! Contracts of functions and loops, and code under other annotations. Many are false, and none may then be proved.

use crate::generator::{Feature, Generator, Kind, Signature, Variable};

/// What annotations refer to.
pub const DECLARATIONS: &str = "\
typedef int _ecv_invariant(_ecv_value >= 0 && _ecv_value < 4) small;
struct stack { int used, items[4]; _ecv_invariant(used >= 0 && used <= 4) };
_ecv_ghost(_ecv_integer zeros(const int *_ecv_array v, _ecv_integer n) _ecv_pre(n >= 0; n <= v.lim) _ecv_decrease(n) \
_ecv_returns(n == 0 ? 0 : zeros(v, n - 1) + (v[n - 1] == 0 ? 1 : 0));)
static int larger(int a, int b) { return a > b ? a : b; } static int gauge(void) { return level & 3; }
static int fetch(_ecv_out int *p, int v) { if (v == 3) return 0; *p = v; return 1; }
static void push(struct stack *s, int v) { if (s->used < 4) s->items[s->used++] = v; }";

/// `$` is an array and `%` its length, `@` a place, `#` a number and `~` a comparison.
const STATEMENTS: [&str; 12] = [
    "{ small own = # & 3; if (# ~ #) own = own ~ 3 ? own + 1 : 0; @ = table[own]; }",
    "{ small own[2] = {1, 2}, *at = &own[# & 1]; *at += # & 1; @ = table[own[1]]; }",
    "{ struct stack own = {0}; for (int i = 0; i ~ %; i++) push(&own, $[i]); if (own.used) @ = own.items[own.used - 1]; }",
    "{ struct stack own = {# & 3}; own.used += 4; own.used -= 3 + (# & 1); push(&own, #); @ = own.used; }",
    "{ int own; fetch(&own, # & 2); @ = own; }",
    "{ int own = 0; if (fetch(&own, #)) @ = own; }",
    "{ int count = 0; for (int i = 0; i < %; i++) _ecv_keep(i >= 0; count == zeros($, i)) count += $[i] == 0; @ = count; }",
    "{ int seen = gauge(); @ = #; _ecv_assert(seen == gauge()); }",
    "{ int most = larger(#, #); _ecv_assert(larger(most, 2) ~ 5); @ = most; }",
    "{ int left = # & 7; while (left > 0) _ecv_writes(left; $.all) _ecv_decrease(left) { $[0] = left; left -= # & 3; } }",
    "{ int i = 0; do _ecv_keep(i >= 0; i ~ 3) _ecv_decrease(3 - i) { if (# ~ #) continue; @ = table[i]; } while (++i < 3); }",
    "{ int high = # & 1, low = 2; while (high || low) _ecv_decrease(high; low) { if (low) low--; else high--, low = # & 3; } }",
];

/// Relations between the state and an earlier one, with the marks of [`STATEMENTS`].
const CHANGES: [&str; 6] = [
    "@ == _ecv_old(@)",
    "_ecv_old(@) <= @",
    "_ecv_old(#) ~ #",
    "_ecv_forall k in 0..(% - 1) :- $[k] == _ecv_old($[k])",
    "_ecv_exists k in 0..(% - 1) :- _ecv_old($[k]) <= $[k]",
    "zeros($, %) <= _ecv_old(zeros($, %))",
];

impl Generator {
    pub fn annotated_statement(&mut self) -> Option<String> {
        let (form, variable) = (self.random.pick(&STATEMENTS), self.simple_target()?);
        let Variable { text, length, .. } = self.variable(|each| each.kind == Kind::Array)?;
        Some(self.fill_in(form, (text, length), &variable) + " ;")
    }

    fn change(&mut self) -> String {
        self.clause(|this| {
            let array = this.variable(|each| each.kind == Kind::Array).map(|it| (it.text, it.length));
            let (form, place) = (this.random.pick(&CHANGES), this.place());
            this.fill_in(form, array.unwrap_or(("table".into(), "4".into())), &place)
        })
    }

    /// Most of what the variables in scope lead to.
    fn storage(&mut self) -> Vec<String> {
        let mut items = Vec::from_iter(self.random.one_in(2).then(|| "volatile".to_owned()));
        for Variable { kind, text, length, assignable } in self.scope.clone() {
            let forms: &[&str] = match kind {
                Kind::Int | Kind::Pair => &["@"],
                Kind::Array => &["@.all", "@.all", "@[0..(% - 1)]", "@[1..(% - 1)]"],
                Kind::Record => &["*@", "*@", "*@; *@->link", "@->key; @->items; @->pair"],
                Kind::Node => &["*@", "*@; *@->next", "@->value"],
                Kind::Handle => &["*@", "*@; **@"],
                Kind::Pointer if assignable => &["*@", "@; *@"],
                Kind::Pointer => &["*@"],
                Kind::Text => &["@.all"],
                Kind::Callback => continue,
            };
            // A clause cannot take an address.
            let form = self.random.pick(forms).replace('@', &text).replace('%', &length);
            let plain = text.strip_prefix("(&").and_then(|rest| rest.strip_suffix(')')).map(str::to_owned);
            items.extend((!self.random.one_in(12)).then(|| plain.unwrap_or(form)));
        }
        items
    }

    pub fn function_clauses(&mut self, Signature { parameters, result, recursive, .. }: &Signature) -> String {
        let mut clauses = String::new();
        if self.uses(Feature::Contracts, 2) {
            let fair = parameters.iter().enumerate().map(|(at, kind)| match kind {
                Kind::Int => format!("p{at} >= -1; p{at} <= {}", 3 + self.random.below(4)),
                Kind::Array => format!("p{at} != 0; p{at}_n >= 1; p{at}_n <= p{at}.lim"),
                Kind::Pair => "1".into(),
                _ => format!("p{at} != 0"),
            });
            clauses += &format!(" _ecv_pre({})", fair.collect::<Vec<_>>().join("; "));
            if self.random.one_in(6) {
                clauses += &format!(" _ecv_{}({})", self.random.pick(&["pre", "assume"]), self.claim(None));
            }
        }
        if *recursive && self.uses(Feature::Contracts, 3) {
            clauses += " _ecv_decrease(p0)";
        }
        if self.uses(Feature::Contracts, 3) {
            clauses += &format!(" _ecv_writes({})", self.storage().join("; "));
        }
        if self.uses(Feature::Contracts, 2) {
            clauses += &self.clause(|this| {
                let subject = if *result == Kind::Int { "_ecv_result".into() } else { this.number(0) };
                format!(" _ecv_post({subject} {} {})", this.random.pick(&["<=", ">=", "!="]), this.number(0))
            });
        }
        if self.uses(Feature::Contracts, 3) {
            clauses += &format!(" _ecv_post({})", if self.random.one_in(2) { self.claim(None) } else { self.change() });
        }
        clauses
    }

    /// For a loop that counts with `i` and goes through `array`.
    pub fn loop_clauses(&mut self, i: &str, array: &str, limit: &str) -> String {
        let mut clauses = String::new();
        if self.uses(Feature::Contracts, 4) {
            clauses += &format!(" _ecv_writes({})", [vec![i.to_owned()], self.storage()].concat().join("; "));
        }
        if self.uses(Feature::Contracts, 3) {
            let claim = match self.random.below(4) {
                0 => format!("_ecv_forall k in 0..({i} - 1) :- {array}[k] >= 0"),
                1 => self.change(),
                _ => self.claim(Some(i)),
            };
            clauses += &format!(" _ecv_keep({i} >= 0; {claim})");
        }
        if self.uses(Feature::Contracts, 6) {
            let (subject, order) = (self.clause(|this| this.number(0)), self.random.pick(&["<=", "==", ">=", "!="]));
            clauses += &format!(" _ecv_relate(_ecv_prev({subject}) {order} {subject})");
        }
        if self.uses(Feature::Contracts, 6) {
            clauses += &format!(" _ecv_decrease({limit} - {i})");
        }
        clauses
    }
}
