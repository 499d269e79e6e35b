//! Names with linkage, and which definition each one stands for.

use std::collections::VecDeque;
use std::rc::Rc;

use lang_c::ast::FunctionDefinition;
use lang_c::span::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Position;
use super::initialiser::Plan;
use super::types::{Parameter, Signature, Ty};
use crate::frontend::Item;
use crate::frontend::syntax::{self, Clause};
use crate::ir::{FunctionId, GlobalId, Provenance};
use crate::source::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub usize);

/// All that one unit declares of a name.
pub struct Symbol<'a> {
    pub name: String,
    /// What the linker calls it, which an `asm` label changes.
    link_name: String,
    pub position: Position,
    pub loc: Loc,
    pub ty: Ty,
    pub internal: bool,
    /// Its definition, or else some declaration, is in a system header.
    pub system: bool,
    pub weak: bool,
    pub noreturn: bool,
    pub returns_twice: bool,
    pub placed: bool,
    pub has_unseen_callers: bool,
    /// It lies at a fixed address or in memory that start-up leaves alone.
    pub uninitialised: bool,
    /// Its declarations in this unit differ in their invariants.
    pub is_disputed: bool,
    pub definition: Option<Definition<'a>>,
    pub contracts: Vec<WrittenContract<'a>>,
    resolved: Option<SymbolId>,
}

#[derive(Clone)]
pub enum Definition<'a> {
    Function(&'a Node<FunctionDefinition>, &'a Item),
    /// A function whose definition could not be read.
    Broken,
    Initialised(Rc<Plan<'a>>),
    Tentative,
    Alias(String),
}

/// The clauses of one declaration of a function.
#[derive(Clone)]
pub struct WrittenContract<'a> {
    pub position: Position,
    /// Of the first clause, which tells a header that several units read.
    pub loc: Loc,
    /// Whether it is in a system header, or one of ours.
    pub system: bool,
    /// It names the parameters.
    pub signature: Rc<Signature>,
    pub clauses: Vec<Clause<'a>>,
}

/// A file-scope `assume`.
#[derive(Clone, Copy)]
pub struct FileAssumption<'a> {
    pub position: Position,
    pub claim: &'a syntax::Expr,
}

pub struct Linker<'a> {
    symbols: Vec<Symbol<'a>>,
    by_unit: Vec<FxHashMap<String, SymbolId>>,
    /// The external symbols of each name, the library's aside.
    externals: FxHashMap<String, Vec<SymbolId>>,
    /// The names, each with its unit, that an external alias stands for.
    pub exported: FxHashSet<(usize, String)>,
    /// The functions that run before `main`, with their priorities, and those that run after it.
    pub constructors: Vec<(u64, SymbolId)>,
    pub destructors: Vec<SymbolId>,
    /// Whether every unit has been read, so that names can be resolved.
    pub linked: bool,
    pub function_ids: FxHashMap<SymbolId, FunctionId>,
    pub global_ids: FxHashMap<SymbolId, GlobalId>,
    /// Functions that have an id and are yet to be lowered.
    pub waiting: VecDeque<SymbolId>,
    /// The user's definitions, in the order of the source.
    pub roots: Vec<SymbolId>,
    /// They are read even if nothing calls them, so that their errors show.
    pub ghost_functions: Vec<SymbolId>,
    pub file_assumptions: Vec<FileAssumption<'a>>,
    pub file_assertions: Vec<FileAssumption<'a>>,
}

impl Symbol<'_> {
    pub fn is_function(&self) -> bool {
        self.ty.signature().is_some()
    }

    /// Firmware has its own `read` and `index`, which take other parameters than the library's.
    fn could_be(&self, model: &Symbol) -> bool {
        match (self.ty.signature(), model.ty.signature()) {
            (Some(own), Some(other)) if own.prototyped && !self.system => {
                let same_kind = |(a, b): (&Parameter, &Parameter)| a.ty.is_same_kind(&b.ty);
                own.parameters.len() == other.parameters.len()
                    && own.parameters.iter().zip(&other.parameters).all(same_kind)
            }
            (own, other) => own.is_some() == other.is_some(),
        }
    }

    /// Of several definitions the strongest wins. 0 where the user gives none.
    fn strength(&self) -> u8 {
        match self.definition {
            _ if self.system => 0,
            None => 0,
            Some(_) if self.weak => 1,
            Some(Definition::Tentative) => 2,
            Some(_) => STRONG,
        }
    }
}

const STRONG: u8 = 3;

impl<'a> std::ops::Index<SymbolId> for Linker<'a> {
    type Output = Symbol<'a>;

    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.0]
    }
}

impl std::ops::IndexMut<SymbolId> for Linker<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Self::Output {
        &mut self.symbols[id.0]
    }
}

impl<'a> Linker<'a> {
    pub fn new(units: usize) -> Self {
        Linker {
            symbols: Vec::new(),
            by_unit: vec![FxHashMap::default(); units + 1],
            externals: FxHashMap::default(),
            exported: FxHashSet::default(),
            constructors: Vec::new(),
            destructors: Vec::new(),
            linked: false,
            function_ids: FxHashMap::default(),
            global_ids: FxHashMap::default(),
            waiting: VecDeque::new(),
            roots: Vec::new(),
            ghost_functions: Vec::new(),
            file_assumptions: Vec::new(),
            file_assertions: Vec::new(),
        }
    }

    fn library(&self) -> usize {
        self.by_unit.len() - 1
    }

    pub fn in_unit(&self, unit: usize, name: &str) -> Option<SymbolId> {
        self.by_unit[unit].get(name).copied()
    }

    /// `__builtin_X` means `X` where the library has only that.
    pub fn in_library(&self, name: &str) -> Option<SymbolId> {
        let find = |name| self.in_unit(self.library(), name);
        find(name).or_else(|| find(name.strip_prefix("__builtin_")?))
    }

    /// The unit's symbol of this name, made on first mention.
    pub fn declare(&mut self, name: &str, position: Position, loc: Loc, ty: &Ty, internal: bool) -> SymbolId {
        if let Some(id) = self.in_unit(position.unit, name) {
            return id;
        }
        let id = SymbolId(self.symbols.len());
        self.symbols.push(Symbol {
            name: name.to_owned(),
            link_name: name.to_owned(),
            position,
            loc,
            ty: ty.clone(),
            internal,
            system: false,
            weak: false,
            noreturn: false,
            returns_twice: false,
            placed: false,
            has_unseen_callers: false,
            uninitialised: false,
            is_disputed: false,
            definition: None,
            contracts: Vec::new(),
            resolved: None,
        });
        self.by_unit[position.unit].insert(name.to_owned(), id);
        if !internal && position.unit != self.library() {
            self.externals.entry(name.to_owned()).or_default().push(id);
        }
        id
    }

    /// Links an external symbol under the name in its `asm` label.
    pub fn relabel(&mut self, id: SymbolId, label: String) {
        let old = std::mem::replace(&mut self[id].link_name, label.clone());
        self.externals.entry(old).or_default().retain(|&other| other != id);
        self.externals.entry(label).or_default().push(id);
    }

    /// Whether only its own unit can name it, even through an alias.
    pub fn is_private(&self, id: SymbolId) -> bool {
        self[id].internal && !self.exported.contains(&(self[id].position.unit, self[id].name.clone()))
    }

    /// The user's functions and variables that only one unit can name.
    pub fn statics(&self, unit: usize) -> Vec<SymbolId> {
        self.of_unit(unit, |it| it.internal && !it.system)
    }

    pub fn volatile_variables(&self, unit: usize) -> Vec<SymbolId> {
        self.of_unit(unit, |it| it.ty.element().unwrap_or(&it.ty).is_shared())
    }

    fn of_unit(&self, unit: usize, test: impl Fn(&Symbol) -> bool) -> Vec<SymbolId> {
        let mut all: Vec<_> = self.by_unit[unit].values().copied().filter(|&id| test(&self[id])).collect();
        all.sort_by_key(|id| id.0);
        all
    }

    /// The symbols of all units that share this one's name and linkage, itself included.
    pub fn namesakes(&self, id: SymbolId) -> Vec<SymbolId> {
        let symbol = &self[id];
        match self.externals.get(&symbol.link_name) {
            Some(all) if !symbol.internal && symbol.position.unit != self.library() => {
                all.iter().copied().filter(|&other| self[other].is_function() == symbol.is_function()).collect()
            }
            _ => vec![id],
        }
    }

    /// The symbol whose definition or contract a use of this one gets.
    pub fn resolve(&mut self, id: SymbolId) -> SymbolId {
        if !self.linked {
            return id;
        }
        if let Some(resolved) = self[id].resolved {
            return resolved;
        }
        // A cycle of aliases ends here.
        self[id].resolved = Some(id);
        let mut chosen = self.choose(id);
        if let Some(Definition::Alias(name)) = &self[chosen].definition
            && let Some(target) = self.in_unit(self[chosen].position.unit, name)
            && self[target].is_function() == self[id].is_function()
        {
            chosen = self.resolve(target);
        }
        self[id].resolved = Some(chosen);
        chosen
    }

    fn choose(&self, id: SymbolId) -> SymbolId {
        let symbol = &self[id];
        if symbol.position.unit == self.library() {
            return id;
        }
        let all = self.namesakes(id);
        let first = |test: &dyn Fn(&Symbol) -> bool| all.iter().copied().find(|&other| test(&self[other]));
        let best = all.iter().map(|&other| self[other].strength()).max().unwrap_or(0);
        if best == STRONG && symbol.strength() == STRONG {
            return id;
        }
        let model = self.in_library(&symbol.name).filter(|&model| symbol.could_be(&self[model]));
        first(&|other| best > 0 && other.strength() == best)
            .or_else(|| first(&|other| !other.contracts.is_empty()))
            .or(model)
            .or_else(|| first(&|other| other.definition.is_some()))
            .or_else(|| {
                first(&|other| other.ty.size().is_some() && other.ty.signature().is_none_or(|it| it.prototyped))
            })
            .unwrap_or(all[0])
    }

    /// Whether a use could as well mean another definition than the one that it gets.
    pub fn is_ambiguous(&self, id: SymbolId) -> bool {
        self[id].strength() != STRONG
            && self.namesakes(id).into_iter().filter(|&other| self[other].strength() == STRONG).count() > 1
    }

    /// Whether some declaration of it, in any unit, has an invariant or a ghost member that another lacks.
    pub fn declarations_differ(&mut self, id: SymbolId) -> bool {
        let resolved = self.resolve(id);
        let mut all = self.namesakes(id).into_iter().chain(self.namesakes(resolved));
        all.any(|other| self[other].is_disputed || self[other].ty.differs_in_rules(&self[id].ty))
    }

    /// The contracts that bind a function: its own unit's, and those of units that use it.
    pub fn contracts(&mut self, id: SymbolId) -> Vec<WrittenContract<'a>> {
        let mut contracts: Vec<WrittenContract> = Vec::new();
        for other in self.namesakes(id) {
            if other == id || self.resolve(other) == id {
                for contract in &self[other].contracts {
                    if contracts.iter().all(|known| known.loc != contract.loc) {
                        contracts.push(contract.clone());
                    }
                }
            }
        }
        contracts
    }

    pub fn provenance(&self, id: SymbolId) -> Provenance {
        let symbol = &self[id];
        let modelled = symbol.contracts.iter().any(|contract| contract.loc.file == symbol.loc.file);
        if symbol.position.unit == self.library() || symbol.system && modelled && symbol.definition.is_some() {
            Provenance::Library
        } else if symbol.system && symbol.contracts.is_empty() {
            Provenance::System
        } else {
            Provenance::User
        }
    }
}
