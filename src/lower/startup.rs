//! What runs before and after `main`.

use lang_c::span::Span;
use rustc_hash::FxHashSet;

use super::context::{Lowerer, Outcome};

impl Lowerer<'_> {
    /// Calls the constructors, as from the head of `main`.
    pub fn start_program(&mut self, head: Span) -> Outcome<()> {
        let mut constructors = self.linker.constructors.clone();
        constructors.sort_by_key(|&(priority, _)| priority);
        let (mut seen, mut earlier) = (FxHashSet::default(), None);
        for (priority, symbol) in constructors {
            if !seen.insert(self.linker.resolve(symbol)) {
                continue;
            }
            if earlier.replace(priority) == Some(priority) {
                self.assumptions.push("constructors of one priority run in the order of their files and lines".into());
            }
            let called = self.direct(symbol, None, head.into())?;
            self.call(called, Vec::new(), head.into())?;
        }
        if let Some(&first) = self.linker.destructors.first() {
            self.note_unsupported(self.loc(head), format!("the call of the destructor `{}`", self.linker[first].name));
        }
        Ok(())
    }
}
