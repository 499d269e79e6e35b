//! A hash for each type, global and function, of it and of all that it leads to. A function's code is left out of
//! this, and has a hash of its own.
//!
//! It is the same in every run in which they are, wherever they stand in their files and whatever
//! else the program holds. No two of one program are equal, so it also serves as a lasting name.

use super::Key;
use crate::ir::portable::{Entity, encode};
use crate::ir::{Function, FunctionId, GlobalId, Program, TypeId};
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub struct Fingerprints {
    keys: FxHashMap<Entity, Key>,
    entities: FxHashMap<Key, Entity>,
    code: Vec<Key>,
    pub all_globals: Key,
}

struct Node {
    entity: Entity,
    /// Unique in the program.
    name: Key,
    /// Of the entity alone, and then with the names of what it mentions.
    content: Key,
    mentions: Vec<usize>,
}

impl Fingerprints {
    /// `circumstances` gives what matters about a function, and is not in its IR or in what that mentions.
    pub fn new(program: &Program, circumstances: impl Fn(FunctionId) -> Key) -> Fingerprints {
        let mut nodes = nodes(program);
        for node in &mut nodes {
            if let Entity::Function(id) = node.entity {
                node.content = Key::of(&(node.content, circumstances(id)));
            }
        }

        let mut graph = DiGraph::<(), ()>::new();
        nodes.iter().for_each(|_| _ = graph.add_node(()));
        for (from, node) in nodes.iter().enumerate() {
            graph.extend_with_edges(node.mentions.iter().map(|&to| (NodeIndex::new(from), NodeIndex::new(to))));
        }
        // Each cycle comes after all that it leads to, and is hashed as a whole.
        let mut keys: Vec<Option<Key>> = vec![None; nodes.len()];
        for cycle in petgraph::algo::kosaraju_scc(&graph) {
            let with_outside = |node: &Node| {
                Key::of(&(node.content, node.mentions.iter().map(|&other| keys[other]).collect::<Vec<_>>()))
            };
            let mut parts: Vec<Key> = cycle.iter().map(|member| with_outside(&nodes[member.index()])).collect();
            parts.sort_unstable();
            let whole = Key::of(&parts);
            for member in cycle {
                keys[member.index()] = Some(Key::of(&(whole, nodes[member.index()].name)));
            }
        }
        let pairs = || nodes.iter().map(|node| node.entity).zip(keys.iter().copied().flatten());
        let entities = pairs().map(|(entity, key)| (key, entity)).collect();
        let mut fingerprints = Fingerprints {
            keys: pairs().collect(),
            entities,
            code: Vec::new(),
            all_globals: all_globals(program, &nodes),
        };
        let code = program.functions.par_iter().map(|function| {
            let (bytes, mentions) = encode(function);
            Key::of(&(bytes, fingerprints.of(&mentions)))
        });
        fingerprints.code = code.collect();
        fingerprints
    }

    pub fn of_code(&self, function: FunctionId) -> Key {
        self.code[function.index()]
    }

    pub fn of(&self, entities: &[Entity]) -> Vec<Key> {
        entities.iter().map(|entity| self.keys[entity]).collect()
    }

    /// `None` if one of them has changed or gone.
    pub fn find(&self, keys: &[Key]) -> Option<Vec<Entity>> {
        keys.iter().map(|key| self.entities.get(key).copied()).collect()
    }
}

/// All that can be read of a function unnoticed by [`crate::ir::watch`].
fn interface(function: &Function) -> impl Serialize {
    let Function {
        name,
        loc: _,
        provenance,
        is_static,
        address_taken,
        has_unseen_callers,
        variadic,
        parameters,
        result,
        registers,
        contract,
        sites: _,
        body,
        unroll,
    } = function;
    // Other registers are named only by the body.
    let registers = &registers[..parameters.len()];
    (
        name,
        provenance,
        is_static,
        address_taken,
        has_unseen_callers,
        variadic,
        parameters,
        result,
        registers,
        contract,
        body.is_some(),
        unroll,
    )
}

fn nodes(program: &Program) -> Vec<Node> {
    let (types, globals) = (program.types.len(), program.globals.len());
    let entities: Vec<Entity> = (0..types as u32)
        .map(|id| Entity::Type(TypeId(id)))
        .chain((0..globals as u32).map(|id| Entity::Global(GlobalId(id))))
        .chain(program.function_ids().map(Entity::Function))
        .collect();
    let position = |entity| match entity {
        Entity::Type(id) => id.index(),
        Entity::Global(id) => types + id.index(),
        Entity::Function(id) => types + globals + id.index(),
    };
    let node = |entity| {
        let (name, (bytes, mentions)) = match entity {
            Entity::Type(id) => (&program.ty(id).name, encode(program.ty(id))),
            Entity::Global(id) => (&program.global(id).name, encode(program.global(id))),
            Entity::Function(id) => (&program.function(id).name, encode(&interface(program.function(id)))),
        };
        let content = Key::of(&bytes);
        // Many pointer types are spelt alike.
        let name =
            Key::of(&(std::mem::discriminant(&entity), name, matches!(entity, Entity::Type(_)).then_some(content)));
        Node { entity, name, content, mentions: mentions.into_iter().map(position).collect() }
    };
    let mut nodes: Vec<Node> = entities.into_par_iter().map(node).collect();

    let mut namesakes = FxHashMap::<Key, u32>::default();
    for node in &mut nodes {
        node.name = Key::of(&(node.name, *namesakes.entry(node.name).and_modify(|count| *count += 1).or_default()));
    }
    let names: Vec<Key> = nodes.iter().map(|node| node.name).collect();
    for node in &mut nodes {
        let mentioned: Vec<Key> = node.mentions.iter().map(|&other| names[other]).collect();
        node.content = Key::of(&(node.name, node.content, mentioned));
    }
    nodes
}

/// Of the globals that can be written or that hold an address, and of the globals that they point to.
fn all_globals(program: &Program, nodes: &[Node]) -> Key {
    let mut contents = Vec::new();
    for node in nodes {
        let Entity::Global(id) = node.entity else { continue };
        let mentioned = || node.mentions.iter().map(|&other| &nodes[other]);
        if !program.global(id).read_only || mentioned().any(|other| !matches!(other.entity, Entity::Type(_))) {
            let targets = mentioned().filter(|other| matches!(other.entity, Entity::Global(_)));
            contents.extend([node].into_iter().chain(targets).map(|each| each.content));
        }
    }
    // The interpreter counts its steps by this.
    Key::of(&(contents, program.globals.len().next_power_of_two()))
}
