//! The IR as text, for dumps and tests.

use super::{
    Access, Binary, Body, Callee, Claim, Exit, Expr, Function, FunctionId, Global, IntType, Loop, Node, Op, Program,
    Provenance, RegId, SiteId, SiteMode, Span, Statement, Unary, Variant,
};

/// The globals, and every function that is not the library's.
pub fn program(program: &Program) -> String {
    let globals = program.globals.iter().map(|global| Printer::new(program, None).global(global));
    let shown = program.function_ids().filter(|&id| program.function(id).provenance != Provenance::Library);
    globals.chain(shown.map(|id| format!("\n{}", function(program, id)))).collect()
}

pub fn function(program: &Program, id: FunctionId) -> String {
    let function = program.function(id);
    let mut printer = Printer::new(program, Some(function));
    printer.function(function);
    printer.text
}

/// An expression of the function.
pub fn expr(program: &Program, function: FunctionId, expr: &Expr) -> String {
    Printer::new(program, Some(program.function(function))).expr(expr)
}

struct Printer<'a> {
    program: &'a Program,
    function: Option<&'a Function>,
    text: String,
    depth: usize,
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn int_type(ty: IntType) -> String {
    format!("{}{}", if ty.signed { 'i' } else { 'u' }, ty.bits)
}

fn infix(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        Binary::Rem => "%",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        Binary::BitAnd => "&",
        Binary::BitOr => "|",
        Binary::BitXor => "^",
        Binary::Less => "<",
        Binary::LessEqual => "<=",
        Binary::Equal => "==",
        Binary::And => "&&",
        Binary::Or => "||",
        _ => return None,
    })
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, function: Option<&'a Function>) -> Self {
        Printer { program, function, text: String::new(), depth: 0 }
    }

    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    fn global(&self, global: &Global) -> String {
        let values = global.initialiser.as_ref().map_or("extern".to_owned(), |values| {
            format!("{{{}}}", list(values.iter().map(|cell| format!("{}: {}", cell.offset, self.expr(&cell.value)))))
        });
        format!("global {}: {} = {values}\n", global.name, self.program.ty(global.ty).name)
    }

    fn function(&mut self, function: &Function) {
        let parameters = (0..function.parameters.len() as u32)
            .map(|index| format!("{}: {}", self.register(RegId(index)), self.type_of(function, RegId(index))));
        let result = function.result.map_or("void", |ty| &self.program.ty(ty).name);
        self.line(format!("function {}({}) -> {result}", function.name, list(parameters)));
        self.depth += 1;
        let contract = &function.contract;
        self.claims("pre", &contract.pre);
        self.claims("assume", &contract.assumed);
        if let Some(spans) = &contract.writes {
            self.line(format!("writes {}", self.spans(spans)));
        }
        self.claims("post", &contract.post);
        self.variant(&contract.variant);
        if let Some(body) = &function.body {
            self.nodes(body, &body.order);
        }
    }

    fn type_of(&self, function: &Function, register: RegId) -> &str {
        &self.program.ty(function.register(register).ty).name
    }

    fn claims(&mut self, keyword: &str, claims: &[Claim]) {
        for claim in claims {
            self.line(format!("{keyword} {} {}", self.site(claim.site), self.expr(&claim.condition)));
        }
    }

    fn variant(&mut self, variant: &Option<Variant>) {
        if let Some(variant) = variant {
            self.line(format!("decrease {} {}", self.site(variant.site), self.exprs(&variant.components)));
        }
    }

    fn nodes(&mut self, body: &Body, nodes: &[Node]) {
        for node in nodes {
            match *node {
                Node::Block(id) => {
                    let block = &body.blocks[id.index()];
                    self.line(format!("b{}:", id.0));
                    block.statements.iter().for_each(|statement| self.line(format!("  {}", self.statement(statement))));
                    self.line(format!("  {}", self.exit(&block.exit)));
                }
                Node::Loop(id) => self.nested(body, &body.loops[id.index()]),
            }
        }
    }

    fn nested(&mut self, body: &Body, found: &Loop) {
        let termination = found.termination.map_or(String::new(), |site| format!(" {}", self.site(site)));
        let carried = list(found.carried.iter().map(|&register| self.register(register)));
        self.line(format!("loop{termination} carrying ({carried})"));
        self.depth += 1;
        self.claims("keep", &found.clauses.keeps);
        self.claims("relate", &found.clauses.relations);
        self.variant(&found.clauses.variant);
        self.nodes(body, &found.order);
        self.depth -= 1;
    }

    fn site(&self, id: SiteId) -> String {
        let Some(site) = self.function.map(|function| function.site(id)) else { return format!("#{}", id.0) };
        let mode = match site.mode {
            SiteMode::Checked => "",
            SiteMode::Assumed => " assumed",
            SiteMode::Ignored => " ignored",
        };
        format!("[#{} {} line {}{mode}]", id.0, site.check.name(), site.loc.line)
    }

    fn register(&self, id: RegId) -> String {
        format!("{}%{}", self.function.map_or("", |function| &function.register(id).name), id.0)
    }

    fn local(&self, id: super::LocalId) -> String {
        let body = self.function.and_then(|function| function.body.as_ref());
        format!("{}${}", body.map_or("", |body| &body.locals[id.index()].name), id.0)
    }

    fn exit(&self, exit: &Exit) -> String {
        match exit {
            Exit::Goto(next) => format!("goto b{}", next.0),
            Exit::Branch { condition, then, otherwise } => {
                format!("if {} goto b{} else b{}", self.expr(condition), then.0, otherwise.0)
            }
            Exit::Return(Some(value)) => format!("return {}", self.expr(value)),
            Exit::Return(None) => "return".to_owned(),
            Exit::Stop => "stop".to_owned(),
        }
    }

    fn statement(&self, statement: &Statement) -> String {
        let operands = || self.exprs(statement.op.expressions());
        let action = match &statement.op {
            Op::Assign(..) => operands(),
            Op::Unset(_) => "unset".to_owned(),
            Op::Choose(_) => "choose".to_owned(),
            Op::Check(site, _) => format!("check {} {}", self.site(*site), operands()),
            Op::Assume(_) => format!("assume {}", operands()),
            Op::Store(access, value) => format!("{} = {}", self.access(access), self.expr(value)),
            Op::VolatileLoad(_, access) => format!("volatile {}", self.access(access)),
            Op::Copy { .. } => format!("copy {}", operands()),
            Op::Fill { .. } => format!("fill {}", operands()),
            Op::Begin { local, .. } => format!("begin {}, {}", self.local(*local), operands()),
            Op::End(local) => format!("end {}", self.local(*local)),
            Op::Allocate { .. } => format!("allocate {}", operands()),
            Op::Free(_) => format!("free {}", operands()),
            Op::Call(call) => {
                let callee = match &call.callee {
                    Callee::Direct(callee) => self.program.function(*callee).name.clone(),
                    Callee::Indirect { pointer, .. } => format!("(*{})", self.expr(pointer)),
                };
                let arguments = self.exprs(call.arguments.iter().map(|argument| &argument.value));
                let sites: String = [call.site].iter().chain(&call.termination).map(|&site| self.site(site)).collect();
                format!("call {sites} {callee}({arguments})")
            }
            Op::Snapshot(snapshot) => format!("snapshot s{}", snapshot.0),
            Op::OpenFrame(frame, spans) => format!("open f{} {}", frame.0, self.spans(spans)),
            Op::Unsupported { site, clobbers_memory, .. } => {
                let site = site.map_or(String::new(), |site| self.site(site));
                format!("unsupported{site}({}){}", operands(), if *clobbers_memory { " clobbering" } else { "" })
            }
        };
        let assigned = list(statement.op.assigned().iter().map(|&register| self.register(register)));
        let frame = statement.frame.as_ref().map_or(String::new(), |check| {
            format!(" within {} {}", self.site(check.site), list(check.frames.iter().map(|id| format!("f{}", id.0))))
        });
        format!("{assigned}{}{action}{frame}", if assigned.is_empty() { "" } else { " = " })
    }

    fn access(&self, access: &Access) -> String {
        let bits = access.bits.map_or(String::new(), |bits| format!(" @{}:{}", bits.start, bits.width));
        format!("<{}{bits}>[{}]", self.program.ty(access.ty).name, self.expr(&access.pointer))
    }

    fn spans<'s>(&self, spans: impl IntoIterator<Item = &'s Span>) -> String {
        list(spans.into_iter().map(|span| format!("span({})", self.exprs([&span.pointer, &span.size]))))
    }

    fn exprs<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        list(exprs.into_iter().map(|expr| self.expr(expr)))
    }

    fn expr(&self, expr: &Expr) -> String {
        let applied = |name: &str| {
            let mut operands = Vec::new();
            expr.for_each_operand(|operand| operands.push(operand));
            format!("{name}({})", self.exprs(operands))
        };
        match expr {
            Expr::Int(value) => value.to_string(),
            Expr::Float(_, bits) => format!("{:?}", f64::from_bits(*bits)),
            Expr::Null => "null".to_owned(),
            Expr::Reg(register) => self.register(*register),
            Expr::IsSet(register) => format!("IsSet({})", self.register(*register)),
            Expr::Global(global) => format!("&{}", self.program.global(*global).name),
            Expr::Local(local) => format!("&{}", self.local(*local)),
            Expr::Function(function) => format!("&{}", self.program.function(*function).name),
            Expr::Load(access) => self.access(access),
            Expr::Initialised(access) => format!("Initialised({})", self.access(access)),
            Expr::Unary(Unary::Not, operand) => format!("!{}", self.expr(operand)),
            Expr::Unary(op, _) => applied(&format!("{op:?}")),
            Expr::Binary(op, left, right) => match infix(*op) {
                Some(sign) => format!("({} {sign} {})", self.expr(left), self.expr(right)),
                None => applied(&format!("{op:?}")),
            },
            Expr::Select(..) => applied("Select"),
            Expr::Wrap(ty, _) => applied(&int_type(*ty)),
            Expr::Fits(ty, _) => applied(&format!("Fits<{}>", int_type(*ty))),
            Expr::InBounds { single, .. } => applied(if *single { "InBounds<single>" } else { "InBounds" }),
            Expr::Result => "result".to_owned(),
            Expr::Bound(variable) => format!("k{}", variable.0),
            Expr::At(snapshot, _) => applied(&format!("At<s{}>", snapshot.0)),
            Expr::Fold(fold) => applied(&format!("{:?}<k{}>", fold.op, fold.variable.0)),
            Expr::Disjoint(a, b) => format!("Disjoint({})", self.spans([&**a, &**b])),
            Expr::Call(function, _) => applied(&self.program.function(*function).name),
        }
    }
}
