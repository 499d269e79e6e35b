//! Walking terms, and rebuilding them with parts replaced.

use super::table::Table;
use super::{Node, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Memo = FxHashMap<Term, Term>;

impl Terms {
    /// Visits each distinct subterm once, parents first, and goes inside those that `visit` accepts.
    pub fn walk(&self, roots: impl IntoIterator<Item = Term>, mut visit: impl FnMut(Term) -> bool) {
        let (mut seen, mut pending) = (Table::default(), SmallVec::<[Term; 32]>::new());
        roots.into_iter().for_each(|root| pending.push(root));
        while let Some(term) = pending.pop() {
            if seen.insert(term, ()) && visit(term) {
                let first = pending.len();
                self.node(term).for_each_child(|child| pending.push(child));
                pending[first..].reverse();
            }
        }
        self.work.set(self.work.get() + seen.len() as u64 / 2);
    }

    pub fn mentions(&self, term: Term, part: Term) -> bool {
        if term <= part {
            return term == part;
        }
        let mut found = false;
        // A term is interned after its parts.

        self.walk([term], |inner| {
            found |= inner == part;
            !found && inner > part
        });
        found
    }

    /// The applications of symbols in a term, those within others' arguments too.
    pub fn leaves(&mut self, term: Term) -> Rc<[Term]> {
        if let Some(leaves) = self.leaves.get(&term) {
            return leaves.clone();
        }
        let mut found = Vec::new();
        self.walk([term], |inner| {
            if matches!(self.node(inner), Node::Apply(..)) {
                found.push(inner);
            }
            true
        });
        found.sort_unstable();
        self.leaves.entry(term).or_insert(found.into()).clone()
    }

    pub fn replace(&mut self, term: Term, from: Term, to: Term) -> Term {
        let mut memo = Memo::from_iter([(from, to)]);
        self.rewrite(term, &mut memo, &mut |_, inner| (inner < from).then_some(inner))
    }

    /// Replaces the keys of `memo` by its values.
    pub fn substitute(&mut self, term: Term, memo: &mut Memo) -> Term {
        self.rewrite(term, memo, &mut |_, _| None)
    }

    /// Replaces each outermost subterm for which `rule` gives a term, and simplifies the rest again.
    pub fn rewrite(
        &mut self,
        term: Term,
        memo: &mut Memo,
        rule: &mut dyn FnMut(&mut Terms, Term) -> Option<Term>,
    ) -> Term {
        if let Some(&done) = memo.get(&term) {
            return done;
        }
        let result = rule(self, term).unwrap_or_else(|| {
            let old = self.children(term);
            let new: SmallVec<[Term; 4]> = old.iter().map(|&child| self.rewrite(child, memo, rule)).collect();
            if new == old { term } else { self.rebuild(term, &new) }
        });
        memo.insert(term, result);
        // A table's entry at a new index is defined as it was at the old one.
        if result != term
            && let (Node::Apply(old, _), Node::Apply(new, _)) = (self.node(term), self.node(result))
            && old == new
            && self.definition(result).is_none()
            && let Some(definition) = self.definition(term)
        {
            let definition = self.rewrite(definition, memo, rule);
            self.define(result, definition);
        }
        result
    }

    /// The same kind of term as `term`, over other children.
    pub fn rebuild(&mut self, term: Term, children: &[Term]) -> Term {
        match self.node(term).clone() {
            Node::Big(_) | Node::Bool(_) => term,
            Node::Linear(linear) => {
                let start = self.int(linear.constant);
                linear.parts.iter().zip(children).fold(start, |sum, (part, &child)| self.add_scaled(sum, child, part.1))
            }
            Node::Apply(symbol, _) => self.apply(symbol, children),
            Node::Select(..) => self.select(children[0], children[1], children[2]),
            Node::Binary(operator, ..) => self.binary(operator, children[0], children[1]),
            Node::Quotient(_, divisor) => self.quotient(children[0], divisor),
            Node::Modulo(_, modulus) => self.modulo(children[0], modulus),
            Node::Wrap(ty, _) => self.wrap(ty, children[0]),
            Node::PowerOfTwo(_) => self.power_of_two(children[0]),
            Node::AtMostZero(_) => self.at_most_zero(children[0]),
            Node::IsZero(_) => self.is_zero(children[0]),
            Node::Not(_) => self.not(children[0]),
            Node::And(_) => self.all(children.iter().copied()),
            Node::Forall { variable, .. } => self.forall(variable, children[0], children[1], children[2]),
        }
    }

    /// `term` as it would be if nothing in it wrapped round. For guesses only.
    pub fn without_wraps(&mut self, term: Term) -> Term {
        let mut memo = Memo::default();
        self.strip_wraps(term, &mut memo)
    }

    fn strip_wraps(&mut self, term: Term, memo: &mut Memo) -> Term {
        if let Some(&done) = memo.get(&term) {
            return done;
        }
        let old = self.children(term);
        let result = match *self.node(term) {
            Node::Apply(..) => term,
            Node::Wrap(_, inner) => self.strip_wraps(inner, memo),
            _ => {
                let new: SmallVec<[Term; 4]> = old.iter().map(|&child| self.strip_wraps(child, memo)).collect();
                if new == old { term } else { self.rebuild(term, &new) }
            }
        };
        memo.insert(term, result);
        result
    }

    /// For debugging.
    pub fn show(&self, term: Term) -> String {
        if self.size(term) > 400 {
            return format!("#{}", term.index());
        }
        let list =
            |separator| self.children(term).iter().map(|&part| self.show(part)).collect::<Vec<_>>().join(separator);
        match self.node(term) {
            Node::Linear(linear) if linear.parts.is_empty() => linear.constant.to_string(),
            Node::Linear(linear) => {
                let parts = linear.parts.iter().map(|&(atom, factor)| format!("{factor}*{} + ", self.show(atom)));
                format!("({}{})", parts.collect::<String>(), linear.constant)
            }
            Node::Big(value) => value.to_string(),
            Node::Bool(holds) => holds.to_string(),
            Node::Apply(_, arguments) if arguments.is_empty() => format!("v{}", term.index()),
            Node::Apply(..) => format!("f{}[{}]", term.index(), list(", ")),
            Node::Select(..) => format!("ite({})", list(", ")),
            Node::Binary(operator, ..) => format!("{operator:?}({})", list(", ")),
            Node::Quotient(_, divisor) => format!("{}/{divisor}", list("")),
            Node::Modulo(_, modulus) => format!("{}%{modulus}", list("")),
            Node::Wrap(ty, _) => format!("wrap{}({})", ty.bits, list("")),
            Node::PowerOfTwo(_) => format!("2^{}", list("")),
            Node::AtMostZero(_) => format!("{}<=0", list("")),
            Node::IsZero(_) => format!("{}==0", list("")),
            Node::Not(_) => format!("!{}", list("")),
            Node::And(_) => format!("{{{}}}", list(" & ")),
            Node::Forall { variable, .. } => format!("forall v{}({})", variable.index(), list(", ")),
        }
    }
}
