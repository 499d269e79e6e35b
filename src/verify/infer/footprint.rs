//! The memory that a function uses, as its callers must provide it.

use super::subjects;
use crate::ir::Expr;
use crate::logic::{Node, Term};
use crate::verify::express::{Expresser, areas};
use crate::verify::summary::{Area, Elements, Need, NodeUse, Stretch};
use crate::verify::symbolic::{Executor, Kind, Object, Reach, Shape, Zone};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each object that is indexed, the bytes from its pointer that accesses can reach.
pub struct Extents(FxHashMap<Term, (Term, Term)>);

impl Extents {
    /// Code cannot see its arrays' bounds. So if `precondition` proves every access in bounds, the
    /// accesses stay within the least bounds that it allows. That is not so of the arrays that `open` goals speak of.
    pub fn of(run: &mut Executor, precondition: Option<&[Term]>, open: &[Term]) -> Extents {
        let mut claimed = FxHashSet::default();
        run.prover.terms.walk(run.claims.iter().chain(open).copied(), |term| {
            let is_leaf = matches!(run.prover.terms.node(term), Node::Apply(..));
            claimed.extend(is_leaf.then_some(term));
            !is_leaf
        });
        let named = run
            .objects
            .iter()
            .filter(|object| matches!(object.kind, Kind::Entry | Kind::Global(_) | Kind::Made { .. }));
        let objects: Vec<_> = named.map(|object| (object.pointer, object.kind, object.usage.room)).collect();
        let mut extents = FxHashMap::default();
        for (pointer, kind, room) in objects {
            let (before, after) =
                (pointer.bytes_before(&mut run.prover.terms), pointer.bytes_after(&mut run.prover.terms));
            let mut extent = (before, after);
            let is_claimed = claimed.contains(&before) || claimed.contains(&after);
            // A callee that may go as far as the bound can also tell where that is.
            let unlimited = |used: &(Reach, bool)| matches!(used.0, Reach::Between(_, end) if end == after);
            let limited = !is_claimed && !run.objects.get(pointer.object).usage.touched.iter().any(unlimited);
            if let (Kind::Entry, Some(clauses), true) = (kind, precondition, limited) {
                if !clauses.iter().any(|&clause| speaks_of(run, clause, before)) {
                    extent.0 = Term::ZERO;
                }
                let room = run.prover.terms.int(room);
                let demands = clauses.iter().try_fold(room, |most, &clause| {
                    let demand = demand(run, clause, after)?;
                    Some(run.prover.terms.max(most, demand))
                });
                extent.1 = demands.filter(|&demands| run.prover.terms.size(demands) < 400).unwrap_or(after);
            }
            extents.insert(pointer.object, extent);
        }
        Extents(extents)
    }

    pub fn ends(&self, run: &mut Executor, object: Term, reach: Reach) -> (Term, Term) {
        let (root, terms) = (run.objects.get(object).pointer, &mut run.prover.terms);
        match (reach, self.0.get(&object)) {
            (Reach::Between(start, end), _) | (Reach::Indexed, Some(&(start, end))) => (start, end),
            (Reach::Tail(start), extent) => {
                (terms.int(start), extent.map_or_else(|| root.bytes_after(terms), |it| it.1))
            }
            // Describing the outcome can bring more objects to light.
            (Reach::Indexed, None) => (root.bytes_before(terms), root.bytes_after(terms)),
        }
    }
}

fn speaks_of(run: &Executor, formula: Term, bound: Term) -> bool {
    subjects(&run.prover.terms, formula).contains(&bound)
}

/// The least value of `after` that satisfies the clause, where the clause is that simple.
fn demand(run: &mut Executor, clause: Term, after: Term) -> Option<Term> {
    if !speaks_of(run, clause, after) {
        return Some(Term::ZERO);
    }
    let ways = run.prover.terms.disjuncts(clause);
    let (own, excuses): (Vec<Term>, Vec<Term>) = ways.iter().partition(|&&way| speaks_of(run, way, after));
    let &[own] = &own[..] else { return None };
    let demand = match run.prover.terms.node(own).clone() {
        Node::And(parts) => parts.iter().try_fold(Term::ZERO, |most, &part| {
            let demand = demand(run, part, after)?;
            Some(run.prover.terms.max(most, demand))
        })?,
        Node::AtMostZero(excess) => {
            let linear = run.prover.terms.linear(excess);
            let (bound, factor) = linear.parts.iter().copied().find(|part| speaks_of(run, part.0, after))?;
            let rest = run.prover.terms.sum(linear.without(bound));
            let unit = match *run.prover.terms.node(bound) {
                Node::Quotient(bytes, size) if bytes == after => size,
                _ => (bound == after).then_some(1)?,
            };
            (factor == -1 && !speaks_of(run, rest, after)).then(|| run.prover.terms.scale(rest, unit))?
        }
        _ => return None,
    };
    let excused = run.prover.terms.any(excuses);
    Some(run.prover.terms.select(excused, Term::ZERO, demand))
}

pub fn needs(run: &mut Executor, extents: &Extents) -> Vec<Need> {
    let named = run
        .objects
        .iter()
        .filter(|object| matches!(object.kind, Kind::Entry | Kind::Global(_)) && object.zone != Zone::CONSTANTS);
    let objects: Vec<Object> = named.cloned().collect();
    let mut needs: Vec<Need> = objects.iter().filter_map(|object| need_of(run, extents, object)).collect();
    for used in run.objects.used_zones.clone() {
        for area in areas(run, used.zone) {
            let whole = |pointer: &Expr| {
                let [start, end] = [crate::ir::Unary::BytesBefore, crate::ir::Unary::BytesAfter]
                    .map(|op| Expr::unary(op, pointer.clone()));
                Stretch { start, end, written: used.written }
            };
            let stretches = if let Area::Object(pointer) = &area { vec![whole(pointer)] } else { Vec::new() };
            let need = Need {
                stretches,
                view: used.pointee,
                written: used.written,
                accessed: used.accessed,
                ..Need::nothing(area, used.zone.without(Zone::MADE))
            };
            add_unless_implied(&mut needs, need);
        }
    }
    needs.extend(node_needs(run));
    needs
}

pub fn separations(run: &mut Executor) -> Vec<[Need; 2]> {
    let restated = |run: &mut Executor, (need, object): (Need, Option<Term>)| {
        let area = match (&need.area, object.map(|object| Expresser::default().root(run, object))) {
            (_, None) => return need,
            (Area::Object(_), Some(Some(root))) => Area::Object(root),
            (_, Some(root)) => root.map_or(Area::Anywhere, Area::Beyond),
        };
        Need { area, ..need }
    };
    run.passed_on.clone().into_iter().map(|pair| pair.map(|side| restated(run, side))).collect()
}

/// A use of an area asks more if it does more, and if fewer other uses have allowed for it.
fn add_unless_implied(needs: &mut Vec<Need>, need: Need) {
    let implies = |a: &Need, b: &Need| {
        let whole = |need: &Need| Need {
            zone: Zone::default(),
            written: false,
            accessed: false,
            stretches: Vec::new(),
            ..need.clone()
        };
        let ends = |need: &Need| {
            need.stretches.iter().map(|stretch| (stretch.start.clone(), stretch.end.clone())).collect::<Vec<_>>()
        };
        a.area == b.area
            && a.written >= b.written
            && a.accessed >= b.accessed
            && a.zone.union(b.zone) == b.zone
            && whole(a) == whole(b)
            && ends(a) == ends(b)
            && a.stretches.iter().all(|stretch| stretch.written == a.written)
    };
    if !needs.iter().any(|known| implies(known, &need)) {
        needs.retain(|known| !implies(&need, known));
        needs.push(need);
    }
}

/// What the function does with the nodes that only the ambient conditions vouch for.
fn node_needs(run: &mut Executor) -> Vec<Need> {
    let used = |object: &&Object| {
        let usage = &object.usage;
        usage.live || usage.writable || usage.room > 0 || !usage.read.is_empty()
    };
    let nodes = run
        .objects
        .iter()
        .filter(used)
        .filter_map(|object| Some((object.nodes.as_ref()?.pointee, object.zone, object.usage.clone())));
    let (mut needs, mut found) = (Vec::<Need>::new(), FxHashMap::default());
    for (pointee, zone, usage) in nodes.collect::<Vec<_>>() {
        for area in
            found.entry(zone).or_insert_with(|| areas(run, zone)).iter().filter(|area| !matches!(area, Area::Object(_)))
        {
            let at = needs.iter().position(|need| need.area == *area).unwrap_or_else(|| {
                needs.push(Need { live: true, ..Need::nothing(area.clone(), zone) });
                needs.len() - 1
            });
            let need = &mut needs[at];
            need.zone = need.zone.union(zone);
            let at = need.nodes.iter().position(|known| known.pointee == pointee).unwrap_or_else(|| {
                need.nodes.push(NodeUse { pointee, room: 0, writable: false, initialised: Vec::new() });
                need.nodes.len() - 1
            });
            let wanted = &mut need.nodes[at];
            (wanted.room, wanted.writable) = (wanted.room.max(usage.room), wanted.writable || usage.writable);
            let bytes =
                |term| run.prover.terms.value(term).expect("a node's flags are granted only at constant places");
            for read in &usage.read {
                let Reach::Between(start, end) = read.reach else {
                    unreachable!("a node's flags are granted only at constant places")
                };
                wanted.initialised.push((bytes(start) + read.phase, bytes(end), read.stride, read.shape));
            }
            wanted.initialised.sort_by_key(|read| (read.0, read.1, read.2, read.3.start, read.3.width));
            wanted.initialised.dedup();
        }
    }
    needs
}

fn need_of(run: &mut Executor, extents: &Extents, object: &Object) -> Option<Need> {
    let (usage, key, entry) = (&object.usage, object.pointer.object, object.kind == Kind::Entry);
    let express = |run: &mut Executor, term| Expresser::default().term(run, term);
    let pointer = Expresser::default().root(run, key)?;
    let (before, after) = (
        Expr::unary(crate::ir::Unary::BytesBefore, pointer.clone()),
        Expr::unary(crate::ir::Unary::BytesAfter, pointer.clone()),
    );
    let ends = |run: &mut Executor, (start, end)| {
        express(run, start).zip(express(run, end)).unwrap_or((before.clone(), after.clone()))
    };

    let (mut fixed, mut stretches): (Vec<(bool, i128, i128)>, Vec<Stretch>) = (Vec::new(), Vec::new());
    for &(reach, written) in &usage.touched {
        let (start, end) = extents.ends(run, key, reach);
        match (run.prover.terms.value(start), run.prover.terms.value(end)) {
            (Some(start), Some(end)) => fixed.push((written, start, end)),
            _ => {
                let (start, end) = ends(run, (start, end));
                stretches.push(Stretch { start, end, written });
            }
        }
    }
    fixed.sort_unstable();
    fixed.dedup_by(|later, earlier| {
        let adjoins = later.0 == earlier.0 && later.1 <= earlier.2;
        earlier.2 = if adjoins { earlier.2.max(later.2) } else { earlier.2 };
        adjoins
    });
    stretches.extend(fixed.into_iter().map(|(written, start, end)| Stretch {
        start: Expr::int(start),
        end: Expr::int(end),
        written,
    }));

    let mut initialised = Vec::new();
    for read in &usage.read {
        let covers = |other: &crate::verify::symbolic::Run| {
            other.reach == Reach::Indexed && other.shape == read.shape && other.stride == read.shape.size()
        };
        if read.reach != Reach::Indexed && usage.read.iter().any(covers) {
            continue;
        }
        let (start, end) = extents.ends(run, key, read.reach);
        // Elements below the pointer are not counted from it, so all their bytes are asked for.
        let (phase, stride, shape) = if read.reach == Reach::Indexed && start != Term::ZERO {
            (0, 1, Shape::BYTE)
        } else {
            (read.phase, read.stride, read.shape)
        };
        let start = run.prover.terms.plus(start, phase);
        let (start, end) = ends(run, (start, end));
        initialised.push(Elements { start, end, stride, shape });
    }
    let blank = Need::nothing(Area::Object(pointer), object.zone);
    let need = Need {
        written: stretches.iter().any(|stretch| stretch.written),
        accessed: !stretches.is_empty(),
        stretches,
        initialised,
        freed: usage.freed,
        live: usage.live && entry,
        writable: usage.writable && entry,
        non_null: usage.non_null,
        room: usage.room,
        ..blank.clone()
    };
    let is_record = |&ty: &crate::ir::TypeId| matches!(run.program.ty(ty).kind, crate::ir::TypeKind::Record { .. });
    let view = object.view.or(object.element).filter(is_record).filter(|_| entry);
    (need != blank).then_some(Need { view: view.filter(|_| need.live), recast: object.recast, ..need })
}
