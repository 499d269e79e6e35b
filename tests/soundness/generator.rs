//! Small programs: a few functions over shared memory, and drivers that call them.
//!
//! Each program uses its own subset of the features, so that those it has meet each other often.

use crate::random::Random;

pub const PREAMBLE: &str = "\
#include <surec.h>
#include <assert.h>
void *malloc(unsigned long); void *calloc(unsigned long, unsigned long); void free(void *); void abort(void);
void *memcpy(void *, const void *, unsigned long); void *memmove(void *, const void *, unsigned long);
void *memset(void *, int, unsigned long); unsigned long strlen(const char *); void *realloc(void *, unsigned long);
char *strcpy(char *, const char *); char *strcat(char *, const char *); char *strncpy(char *, const char *, unsigned long);
char *strchr(const char *, int); void *memchr(const void *, int, unsigned long);
int strcmp(const char *, const char *); int memcmp(const void *, const void *, unsigned long);
struct pair { int first, second; };
struct record { int key; int items[4]; unsigned low : 3; int mid : 7; short half; int *link; struct pair pair; volatile int turn; };
struct node { int value; struct node *next; };
union word { int whole; unsigned char bytes[4]; short halves[2]; };
extern volatile int port;
int total = 2;
static int level = 1;
int table[4] = {1, 2, 3, 0};
static const int squares[4] = {0, 1, 4, 9};
int *cursor = &total;
struct record shared = {.link = &total};
struct node last = {3, &last};
int grid[2][2];
struct pair pairs[4];
int *slots[2] = {&total, &level};
unsigned long long wide;
unsigned char narrow;
static int head, ring[4];
static unsigned char depth;
static volatile int tick;
static struct node *chain;
static int (*hook)(int *);
";

/// The variables that a run can change.
pub const VARIABLES: &str =
    "total level table cursor shared last grid pairs slots wide narrow head ring depth tick chain hook";

const SETTING_UP: &str = "total = 2; level = 1; cursor = &total; shared.link = &total; last.next = &last; \
slots[0] = &total; slots[1] = &level; wide = narrow = 0;";
/// A driver that relies on this alone is run from the initial state, so no condition that it leaves to callers may fail there.
const AS_FOUND: &str = "total == 2; level == 1; wide == 0; narrow == 0; \
cursor != 0; shared.link != 0; last.next != 0; slots[0] != 0; slots[1] != 0";

/// Shallow unrolling is quick, and leaves the most to induction.
const FLAGS: [&str; 12] = [
    "--unroll 8",
    "--unroll 8",
    "--unroll 8",
    "--unroll 8",
    "--unroll 8",
    "--unroll 2",
    "--unroll 2",
    "--unroll 1",
    "--unroll 100",
    "--unroll 8 --require-contracts",
    "--unroll 8 -- -m32",
    "--unroll 8 -- -funsigned-char",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Pointers,
    Arrays,
    Records,
    Lists,
    Unions,
    Casts,
    Globals,
    Loops,
    Recursion,
    Heap,
    Library,
    Strings,
    Contracts,
    Unset,
    Indirection,
    Callbacks,
    Bits,
    Jumps,
    Tables,
    Wide,
    /// Counters in statics and members, which functions keep within bounds or fail to.
    State,
    Idioms,
    /// Rarer parts of the language.
    Corners,
    Outside,
    Interrupts,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Pointer,
    /// A pointer, and then a length.
    Array,
    Record,
    Node,
    Pair,
    Handle,
    Text,
    Callback,
}

impl Kind {
    pub fn declare(self, name: &str) -> String {
        match self {
            Kind::Int => format!("int {name}"),
            Kind::Pointer => format!("int *{name}"),
            Kind::Array => format!("int *_ecv_array {name}, int {name}_n"),
            Kind::Record => format!("struct record *{name}"),
            Kind::Node => format!("struct node *{name}"),
            Kind::Pair => format!("struct pair {name}"),
            Kind::Handle => format!("int **{name}"),
            Kind::Text => format!("char *_ecv_array {name}"),
            Kind::Callback => format!("int (*{name})(int *)"),
        }
    }
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Kind>,
    pub result: Kind,
    /// The first parameter then counts down.
    pub recursive: bool,
}

/// An array stands for its pointer, and has a length.
#[derive(Clone)]
pub struct Variable {
    pub kind: Kind,
    pub text: String,
    pub length: String,
    pub assignable: bool,
}

pub struct Generator {
    pub random: Random,
    features: Vec<Feature>,
    pub functions: Vec<Signature>,
    /// The function being made, under the name by which it calls itself.
    pub current: Option<Signature>,
    pub scope: Vec<Variable>,
    pub counters: Vec<String>,
    pub names: usize,
    /// A clause cannot take the address of a variable.
    pub in_clause: bool,
    /// The plain statements that use nothing declared in an inner block.
    pub repeatable: Vec<String>,
    text: String,
    pub depth: usize,
}

pub fn program(seed: u64) -> String {
    use Feature::*;
    let mut random = Random(seed);
    let usual = [(Pointers, 3), (Arrays, 3), (Globals, 3), (Loops, 3), (Idioms, 2), (Corners, 2), (Interrupts, 2)];
    let rare = [Records, Lists, Unions, Casts, Recursion, Heap, Library, Strings, Contracts, Unset, Indirection];
    let all = usual.into_iter().chain(
        rare.into_iter().chain([Callbacks, Bits, Jumps, Tables, Wide, State, Outside]).map(|feature| (feature, 1)),
    );
    let features = all.filter(|&(_, quarters)| random.below(4) < quarters).map(|entry| entry.0).collect();
    let mut generator = Generator {
        random,
        features,
        functions: Vec::new(),
        current: None,
        scope: Vec::new(),
        counters: Vec::new(),
        names: 0,
        in_clause: false,
        repeatable: Vec::new(),
        text: PREAMBLE.into(),
        depth: 0,
    };
    let flags = generator.random.pick(&FLAGS);
    generator.line(format!("// flags: {flags}"));
    if generator.has(State) && generator.has(Interrupts) {
        generator.interrupt_handler();
    }
    if generator.has(Callbacks) {
        generator.line("static int bump(int *p) { *p = (*p & 3) + 1; return level; } static int peek(int *p) { return level = *p; }");
    }
    if generator.has(Contracts) {
        generator.line(crate::contracts::DECLARATIONS);
    }
    if generator.has(Outside) {
        generator.line(crate::outside::DEFINITIONS);
    }
    (0..2 + generator.random.below(3)).for_each(|index| generator.function(index));
    generator.driver("int drive1(void) _ecv_pre(1)", SETTING_UP);
    generator.driver(&format!("int drive2(void) _ecv_pre({AS_FOUND})"), "");
    generator.driver("int main(void)", "");
    generator.text
}

impl Generator {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether the program has the feature and, one time in `chances`, uses it here.
    pub fn uses(&mut self, feature: Feature, chances: usize) -> bool {
        self.has(feature) && self.random.one_in(chances)
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.depth), text.as_ref());
    }

    pub fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", head.as_ref()));
        let visible = self.scope.len();
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.scope.truncate(visible);
        self.line("}");
    }

    pub fn clause(&mut self, make: impl FnOnce(&mut Self) -> String) -> String {
        self.in_clause = true;
        let text = make(self);
        self.in_clause = false;
        text
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn admit(&mut self, kind: Kind, text: impl Into<String>, assignable: bool) {
        self.scope.push(Variable { kind, text: text.into(), length: "4".into(), assignable });
    }

    pub fn kinds(&self) -> Vec<Kind> {
        let optional = [
            (Feature::Pointers, Kind::Pointer),
            (Feature::Pointers, Kind::Pointer),
            (Feature::Arrays, Kind::Array),
            (Feature::Records, Kind::Record),
            (Feature::Records, Kind::Record),
            (Feature::Records, Kind::Pair),
            (Feature::Lists, Kind::Node),
            (Feature::Lists, Kind::Node),
            (Feature::Indirection, Kind::Handle),
            (Feature::Strings, Kind::Text),
            (Feature::Callbacks, Kind::Callback),
        ];
        optional.into_iter().filter(|entry| self.has(entry.0)).map(|entry| entry.1).chain([Kind::Int]).collect()
    }

    fn start_scope(&mut self) {
        (self.names, self.scope, self.repeatable) = (0, Vec::new(), Vec::new());
        if self.has(Feature::Globals) {
            self.admit(Kind::Int, "total", true);
            self.admit(Kind::Int, "level", true);
            let optional = [
                (Feature::Arrays, Kind::Array, "table"),
                (Feature::Pointers, Kind::Pointer, "cursor"),
                (Feature::Records, Kind::Record, "(&shared)"),
                (Feature::Lists, Kind::Node, "(&last)"),
            ];
            for (feature, kind, text) in optional {
                if self.has(feature) {
                    self.admit(kind, text, kind == Kind::Pointer);
                }
            }
        }
    }

    fn function(&mut self, index: usize) {
        self.start_scope();
        let (kinds, recursive) = (self.kinds(), self.uses(Feature::Recursion, 2));
        let mut parameters = vec![Kind::Int];
        parameters.extend((0..1 + self.random.below(3)).map(|_| self.random.pick(&kinds)));
        let returned = |kind: &Kind| matches!(kind, Kind::Pointer | Kind::Pair | Kind::Node);
        let result = Some(self.random.pick(&kinds)).filter(returned).unwrap_or(Kind::Int);
        let (mut declared, mut names) = (Vec::new(), Vec::new());
        for (at, &kind) in parameters.iter().enumerate() {
            let (text, length) = (format!("p{at}"), format!("p{at}_n"));
            declared.push(kind.declare(&text));
            names.push(if kind == Kind::Array { format!("{text}, {length}") } else { text.clone() });
            let assignable = kind != Kind::Array && !(recursive && at == 0);
            self.scope.push(Variable { kind, text, length, assignable });
        }
        let signature = Signature { name: format!("f{index}"), parameters, result, recursive };
        let head_of = |name: &str| format!("{}({})", result.declare(name), declared.join(", "));
        let linkage = if self.random.one_in(3) { "static " } else { "" };
        let mut head = format!("{linkage}{}{}", head_of(&signature.name), self.function_clauses(&signature));
        let mut own_name = signature.name.clone();
        if recursive && self.random.one_in(3) {
            own_name = format!("relay{index}");
            self.line(format!("{head};"));
            self.line(format!("{} {{ return f{index}({}); }}", head_of(&own_name), names.join(", ")));
            head = head_of(&signature.name);
        }
        self.current = Some(Signature { name: own_name, ..signature.clone() });
        self.block(head, |this| {
            (0..this.random.below(3)).for_each(|_| this.declaration());
            let count = 1 + this.random.below(4);
            this.statements(count, 2);
            this.leave();
        });
        self.functions.push(signature);
    }

    fn driver(&mut self, head: &str, prologue: &str) {
        self.start_scope();
        self.current = None;
        self.block(head, |this| {
            this.line("int a = port, b = port, c = port, shown = port;");
            this.line(prologue);
            for (input, local) in [("a", "x"), ("b", "y"), ("c", "z")] {
                let (mask, constant) = (this.random.pick(&["& 3", "& 3", "& 7", "% 4", ""]), this.random.below(5));
                let value = if this.random.one_in(3) { constant.to_string() } else { format!("{input} {mask}") };
                this.line(format!("int {local} = {value};"));
                this.admit(Kind::Int, local, true);
            }
            let uses_variables_alone = head.contains(AS_FOUND) && this.has(Feature::Globals) && this.random.one_in(2);
            if uses_variables_alone {
                this.scope.retain(|each| !["x", "y", "z"].contains(&each.text.as_str()));
            } else {
                this.kinds().into_iter().for_each(|kind| this.declare(kind));
            }
            for _ in 0..1 + this.random.below(3) {
                let others = this.random.below(3) / 2;
                this.statements(others, 1);
                this.call();
            }
            this.show();
            this.line("return 0;");
        });
    }

    fn show(&mut self) {
        if self.has(Feature::State) {
            // An assertion cannot read what is volatile.
            self.line("int last_tick = tick, last_turn = shared.turn;");
        }
        if self.has(Feature::Tables) {
            let cells = ["grid[0][1]", "grid[1][0]", "pairs[0].first", "pairs[1].second", "*slots[0]", "*slots[1]"];
            cells.iter().for_each(|cell| self.line(format!("SHOW({cell});")));
        }
        if self.has(Feature::State) {
            ["head", "depth", "last_tick", "last_turn", "ring[0]", "chain == 0"]
                .iter()
                .for_each(|value| self.line(format!("SHOW({value});")));
        }
        if self.has(Feature::Wide) {
            ["wide", "wide >> 32", "narrow"].iter().for_each(|value| self.line(format!("SHOW({value});")));
        }
        for Variable { kind, text, .. } in self.scope.clone() {
            let values: &[&str] = match kind {
                Kind::Int => &["@"],
                Kind::Pointer => &["*@", "@ == &x", "@ == 0"],
                Kind::Array | Kind::Text => &["@[0]", "@[1]", "@[2]", "@[3]"],
                Kind::Record => &[
                    "@->key",
                    "@->items[0]",
                    "@->items[3]",
                    "@->low",
                    "@->mid",
                    "@->half",
                    "*@->link",
                    "@->pair.first",
                ],
                Kind::Node => &["@->value", "@->next == 0", "@->next->value"],
                Kind::Pair => &["@.first", "@.second"],
                Kind::Handle => &["**@"],
                Kind::Callback => &[],
            };
            values.iter().for_each(|value| self.line(format!("SHOW({});", value.replace('@', &text))));
        }
    }
}
