//! Statements on state that outlives a call: counters that index arrays, lists and a stored callback.

use crate::generator::{Feature, Generator, Kind};
use crate::outside::INTERRUPT;

impl Generator {
    /// Most forms keep a counter within its array.
    pub fn change_state(&mut self) -> String {
        let (counter, array) = match self.named(Kind::Record).filter(|_| self.random.one_in(2)) {
            Some(record) => {
                (format!("{record}->{}", self.random.pick(&["key", "half", "turn"])), format!("{record}->items"))
            }
            None => (self.random.pick(&["head", "head", "depth", "tick"]).into(), "ring".into()),
        };
        let keeping = [
            "@ = (@ + 1) & 3;",
            "if (++@ == 4) @ = 0;",
            "if (@ < 3) $[++@] = #;",
            "if (@ > 0) total = $[@--];",
            "$[@] = #;",
            "total = $[@];",
            "total = 12 / (4 - @);",
            "@ = 0;",
            "@ = (#) & 3;",
        ];
        let risky =
            ["@++;", "@ = #;", "@ = (@ + 1) % 5;", "if (@ < 4) $[@++] = #;", "if (@ >= 4) @ = 0;", "@ = head + 1;"];
        let form = if self.random.one_in(5) { self.random.pick(&risky) } else { self.random.pick(&keeping) };
        let raced = [
            "!",
            "if (@ < 4) { ! total = $[@]; }",
            "@ = 0; ! total = 12 / (1 - @);",
            "{ int seen = @; ! total = 12 / (seen == @); }",
            "! total = $[@];",
        ];
        let is_raced = (counter == "tick" || counter.ends_with("turn")) && self.uses(Feature::Interrupts, 2);
        let form = if is_raced { self.random.pick(&raced).replace('!', INTERRUPT) + " ;" } else { form.into() };
        form.replace('@', &counter).replace('$', &array).replace('#', &self.number(1))
    }

    pub fn change_list(&mut self) -> Option<String> {
        let node = self.named(Kind::Node)?;
        let list = if self.random.one_in(2) { "chain".into() } else { format!("{node}->next") };
        let plain = [
            "$->next = @; @ = $;",
            "if (@) @ = @->next;",
            "@ = 0;",
            "for (struct node *w = @; w; w = w->next) total = w->value;",
            "for (struct node *w = @; w; w = w->next) w->value = #;",
            "for (struct node **at = &@; *at; at = &(*at)->next) if ((*at)->value == #) { *at = (*at)->next; break; }",
            "{ struct node *w = $; while (w->next) w = w->next; w->next = @; }",
            "{ struct node *done = 0; while (@) { struct node *w = @; @ = w->next; w->next = done; done = w; } @ = done; }",
        ];
        let on_heap = [
            "{ struct node *w = malloc(sizeof *w); if (w) { w->value = #; w->next = @; @ = w; } }",
            "{ struct node *w = malloc(sizeof *w); if (w) { w->next = @; @ = w; } }",
            "if (@) { struct node *w = @; @ = w->next; free(w); }",
            "while (@) { struct node *w = @; @ = w->next; free(w); }",
            "if (@) free(@->next);",
        ];
        let form = if self.uses(Feature::Heap, 2) { self.random.pick(&on_heap) } else { self.random.pick(&plain) };
        Some(form.replace('@', &list).replace('$', &node).replace('#', &self.number(0)) + " ;")
    }

    pub fn use_hook(&mut self) -> String {
        match self.random.below(3) {
            0 => format!("hook = {};", self.value(Kind::Callback)),
            _ => format!("if (hook) total = hook({});", self.value(Kind::Pointer)),
        }
    }
}
