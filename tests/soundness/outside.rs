//! What a run has and the verifier does not see: some functions' bodies, and the moments of interrupts. They do only
//! what is assumed of them.

use crate::generator::{Generator, Kind};

const PREFIX: &str = "outside_";
pub const INTERRUPT: &str = "outside_interrupt();";

pub const DEFINITIONS: &str = "\
int outside_get(void) { return total++ & 7; }
int outside_put(int *p) { *p = 5; return 1; }
int outside_look(const int *p) { return table[3] = *p; }
int outside_stir(void) { table[1] = 4; pairs[1].second = 3; shared.key = 9; *slots[1] = 5; *cursor = 6; return 3; }
int outside_aim(void) { cursor = &table[3]; slots[0] = 0; last.next = 0; return 4; }
int outside_record(struct record *r) { r->key = r->half = r->items[3] = 5; *r->link = 7; r->link = &r->key; return 2; }
int outside_unlink(struct node *n) { if (n->next) n->next->value = 9; n->next = 0; return -1; }
int outside_handle(int **h) { **h = 8; *h = total & 1 ? &total : 0; return 0; }
int outside_call(int (*f)(int *), int *p) { return f(p); }
int outside_lengthen(char *s) { while (*s) s++; *s = 'y'; return 6; }
int outside_bounded(int *p) _ecv_writes(*p) _ecv_post(_ecv_result >= 0; _ecv_result <= 4) { *p ^= 4; return *p & 4; }
int *outside_find(int *p) { return total & 1 ? p : total & 4 ? 0 : &table[3]; }";

pub fn is_outside(name: &str) -> bool {
    name.starts_with(PREFIX)
}

pub fn is_interrupt(name: &str) -> bool {
    INTERRUPT.strip_suffix("();") == Some(name)
}

/// Whether a failure's detail is of a write to a variable that the interrupt writes.
pub fn tells_of_interrupt(detail: &str) -> bool {
    ["`tick` is written", "`shared` is written"].contains(&detail)
}

/// The source that the verifier gets. Every token of it stays in its place.
pub fn hidden(source: &str) -> String {
    let declared = |line: &str| match line.split_once(" {") {
        Some((head, _)) if DEFINITIONS.lines().any(|definition| definition == line) => format!("{head};\n"),
        _ => format!("{line}\n"),
    };
    source.replace(INTERRUPT, &format!("{:1$}", ";", INTERRUPT.len())).lines().map(declared).collect()
}

impl Generator {
    pub fn interrupt_handler(&mut self) {
        let forms = [
            "@ = (@ + 1) & 3;",
            "@ = (@ + 1) & 3;",
            "if (@ < 3) @++;",
            "if (@ < 4) @++;",
            "@ = @ == 3 ? 0 : @ + 1;",
            "if (@ > 0) @--;",
            "if (@ + 1 < shared.key) @++;",
            "@ = head;",
            "@ = 5; @ = 0;",
        ];
        let stores = ["tick", "shared.turn"].map(|counter| self.random.pick(&forms).replace('@', counter));
        self.line(format!("void {PREFIX}interrupt(void) {{ {} }}", stores.join(" ")));
    }

    pub fn call_outside(&mut self) -> Option<String> {
        let target = self.simple_target()?;
        let (name, kinds): (&str, &[Kind]) = self.random.pick(&[
            ("get", &[][..]),
            ("put", &[Kind::Pointer]),
            ("look", &[Kind::Pointer]),
            ("stir", &[]),
            ("aim", &[]),
            ("record", &[Kind::Record]),
            ("unlink", &[Kind::Node]),
            ("handle", &[Kind::Handle]),
            ("call", &[Kind::Callback, Kind::Pointer]),
            ("lengthen", &[Kind::Text]),
            ("bounded", &[Kind::Pointer]),
            ("find", &[Kind::Pointer]),
        ]);
        let is_known = |kind: &Kind| *kind == Kind::Pointer || self.kinds().contains(kind);
        kinds.iter().all(is_known).then_some(())?;
        let arguments: Vec<String> = kinds.iter().map(|&kind| self.value(kind)).collect();
        let call = format!("{PREFIX}{name}({})", arguments.join(", "));
        Some(match name {
            "find" => format!("{{ int *found = {call}; if (found) *found = {}; }} ;", self.number(0)),
            _ => format!("{target} = {call};"),
        })
    }
}
