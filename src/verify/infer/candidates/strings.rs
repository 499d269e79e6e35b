//! Candidates that keep a moving pointer on a string, for loops that hand it to string functions.

use super::{Candidate, Generator};
use crate::ir::{Binary, Expr, RegId, Unary};
use crate::logic::{Memo, Path, Term};
use crate::verify::symbolic::{Pointer, State, Value, Variable};

const MAX_POINTERS: usize = 4;

impl Generator<'_, '_> {
    pub(super) fn strings(&mut self, open: &[Term]) {
        let leaves: Vec<Term> = open.iter().flat_map(|&goal| self.run.prover.terms.leaves(goal).to_vec()).collect();
        let is_moving = |&leaf: &Term| self.run.prover.terms.age(leaf) >= self.found.age;
        if !leaves.into_iter().filter(is_moving).any(|leaf| self.run.is_string_length(leaf)) {
            return;
        }
        let terms = &self.run.prover.terms;
        let pointers = self.run.objects.holders.keys().filter_map(|&value| match value {
            Value::Pointer(pointer) => Some(pointer),
            Value::Number(_) => None,
        });
        let moves = |pointer: &Pointer| self.found.variables.iter().any(|it| terms.mentions(pointer.offset, it.head));
        for pointer in pointers.filter(moves).take(MAX_POINTERS).collect::<Vec<_>>() {
            self.before_end(pointer);
            self.stays_terminated(pointer);
        }
    }

    /// It has not passed the end that its string had on entry to the loop.
    fn before_end(&mut self, pointer: Pointer) {
        for (guard, target) in self.run.targets(pointer) {
            let object = self.run.objects.get(target.object);
            if object.holds_data() && self.run.prover.terms.age(target.object) < self.found.age {
                let root = object.pointer;
                let length = self.run.string_length(Path::ROOT, self.found.entry.memory, root);
                let terms = &mut self.run.prover.terms;
                let end = terms.add(root.offset, length);
                let within = terms.between(root.offset, target.offset, end);
                let within = terms.implies(guard, within);
                self.add(within, false);
            }
        }
    }

    /// It is null or a string, in memory as each iteration finds it.
    fn stays_terminated(&mut self, pointer: Pointer) {
        let Some(back) = &self.found.back else { return };
        let of_it = |op| Expr::unary(op, Expr::Reg(RegId(0)));
        let ends = Expr::binary(Binary::Less, of_it(Unary::StringLength), of_it(Unary::BytesAfter));
        let claim = Expr::binary(Binary::Or, of_it(Unary::IsNull), ends);
        let picks: [fn(&Variable) -> Term; 3] = [|it| it.entry, |it| it.head, |it| it.next];
        let memories = [self.found.entry.memory, self.found.head.memory, back.memory];
        let [entry, head, next] = [0, 1, 2].map(|at| {
            let mut values: Memo = self.found.variables.iter().map(|it| (it.head, picks[at](it))).collect();
            let moved = pointer.map(|part| self.run.prover.terms.substitute(part, &mut values));
            self.run.truth(&State::entering(Path::ROOT, memories[at], &[Value::Pointer(moved)]), &claim)
        });
        self.complete.push(Candidate { entry, head, next, promising: true });
    }
}
