//! What callers know of a function, in place of its body.
//!
//! Expressions are read in the state on entry, unless they are under [`EXIT`].

use super::symbolic::{Definedness, Shape, Zone};
use crate::ir::{Access, BoundId, Expr, Member, SiteId, SiteRef, SnapshotId, TypeId};
use crate::logic::Interval;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const EXIT: SnapshotId = SnapshotId(u32::MAX);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The inferred precondition. Written clauses stay in the contract.
    pub pre: Vec<Requirement>,
    /// The ambient conditions.
    pub needs: Vec<Need>,
    /// Pairs of areas that a callee needs apart, though the zones of this function allow for their overlap.
    pub separate: Vec<[Need; 2]>,
    pub outcome: Outcome,
    /// Whether it changes nothing, and its result depends only on its arguments and on what it needs.
    pub is_query: bool,
    /// Whether the needs list all that the outcome writes, as they do unless the analysis was cut short.
    pub needs_cover_effects: bool,
    /// Whether a call may stop or loop for ever on purpose. The outcome leaves out what it has written by then.
    pub may_stop: bool,
    /// The function's own findings, for which no caller answers.
    pub open: BTreeSet<SiteId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub words: Words,
    /// The case in which it asks for something. A caller that ruled this case out would rule out code.
    pub premise: Expr,
    pub origin: SiteRef,
}

/// A clause as callers evaluate it, and as people read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub condition: Expr,
    pub text: String,
}

/// Memory that a caller can find.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Area {
    /// The object that the pointer points into.
    Object(Expr),
    /// All that can be reached through the pointers in that object.
    Beyond(Expr),
    /// The non-static globals, and all that they reach.
    Externals,
    /// The same for static ones.
    Statics,
    Anywhere,
}

/// How the function uses one area. What it writes must be apart from what it uses through any
/// other need, unless their zones meet, in which case it has allowed for the overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub area: Area,
    pub zone: Zone,
    /// Empty for an area that is not one object, all of which counts as used.
    pub stretches: Vec<Stretch>,
    pub initialised: Vec<Elements>,
    pub written: bool,
    /// Whether anything rests on its content, as opposed to its being scrambled only.
    pub accessed: bool,
    pub freed: bool,
    pub live: bool,
    pub writable: bool,
    pub non_null: bool,
    /// The bytes that a non-null pointer must have after it.
    pub room: i128,
    /// The struct that the function takes the object to be, and whether it uses it as others too.
    pub view: Option<TypeId>,
    pub recast: bool,
    /// What it does with the nodes that it finds in an area that is not one object.
    pub nodes: Vec<NodeUse>,
}

/// What every link of one type must lead to, unless it is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeUse {
    pub pointee: TypeId,
    pub room: i128,
    pub writable: bool,
    /// The start, end, stride and shape of the scalars that are read.
    pub initialised: Vec<(i128, i128, i128, Shape)>,
}

/// Bytes counted from a pointer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub start: Expr,
    pub end: Expr,
    pub written: bool,
}

/// The scalars at `start`, `start + stride`... that end by `end` and lie within the bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Elements {
    pub start: Expr,
    pub end: Expr,
    pub stride: i128,
    pub shape: Shape,
}

/// What a call leaves behind. The default is that of a function that never returns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub returns: bool,
    /// What [`Expr::Bound`] means here, by index; each uses only earlier ones.
    pub unknowns: Vec<Unknown>,
    /// In order.
    pub effects: Vec<Effect>,
    pub result: Option<Expr>,
    pub facts: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unknown {
    /// `external` says that hardware or a function with no body has a hand in it.
    Integer {
        range: Interval,
        external: bool,
    },
    Alias(Expr),
    /// A new heap block of this size, with the type that it was used as.
    Block(Expr, Option<TypeId>),
    Pointer(Vec<Area>),
    /// Null, a link that the areas held on entry, a complete new node, or one of `named`.
    Node {
        areas: Vec<Area>,
        pointee: TypeId,
        named: Vec<Expr>,
    },
    /// Bound by a quantifier.
    Variable,
}

impl Unknown {
    pub fn name(index: usize) -> Expr {
        Expr::Bound(BoundId(index as u32))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub when: Expr,
    pub change: Change,
    /// Whether it stands only for writes through volatile lvalues.
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// The final content of a scalar, and whether it is initialised.
    Cell {
        access: Access,
        value: Expr,
        set: Expr,
    },
    Fill {
        to: Expr,
        size: Expr,
        byte: Expr,
    },
    /// From memory as it was on entry.
    Copy {
        to: Expr,
        from: Expr,
        size: Expr,
    },
    Scramble {
        to: Expr,
        size: Expr,
        how: Scrambling,
    },
    ScrambleAreas {
        areas: Vec<Area>,
        how: Scrambling,
    },
    Free(Expr),
    /// With the type of what is freed, where the text is all that is known of the function.
    FreeSome(Vec<Area>, Option<TypeId>),
    /// Pointers into the second may have been stored in the first.
    Link(Vec<Area>, Vec<Area>),
    /// A function with no body has been given the area, and may have stored pointers to it in what it wrote.
    Hand(Vec<Area>),
    /// Some link to this type may lead to the place.
    Hold(Expr, TypeId),
    /// Some link to this type may be invalid.
    Stray(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scrambling {
    /// Only this part of each struct of its type changes.
    pub member: Option<Member>,
    pub definedness: Definedness,
    /// Whether a function with no body chooses the new content.
    pub external: bool,
    pub content: Content,
}

/// What a write does to the links of linked structures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    /// It spoils any that it overlaps.
    Bytes,
    /// It overlaps none.
    Data,
    /// It makes null any that it overlaps.
    Zeros,
    /// It stores links to this type: ones that it could reach, complete nodes, or what is held.
    Links(TypeId),
}

impl Scrambling {
    pub const PLAIN: Scrambling =
        Scrambling { member: None, definedness: Definedness::Kept, external: false, content: Content::Bytes };
}

impl Summary {
    /// Whether some call that meets the precondition may end, or go on for ever, without returning.
    pub fn may_not_return(&self) -> bool {
        self.may_stop || !self.outcome.returns || !self.open.is_empty()
    }
}

impl Effect {
    pub fn always(change: Change) -> Effect {
        Effect { when: Expr::int(1), change, volatile: false }
    }
}

impl Need {
    /// As much as says which memory is meant.
    pub fn place_only(&self) -> Need {
        let is_object = matches!(self.area, Area::Object(_));
        let (view, live) = (self.view.filter(|_| !self.live), self.live && !is_object);
        Need {
            view,
            live,
            written: self.written,
            accessed: self.accessed,
            ..Need::nothing(self.area.clone(), self.zone)
        }
    }

    pub fn nothing(area: Area, zone: Zone) -> Need {
        let (stretches, initialised) = (Vec::new(), Vec::new());
        Need {
            area,
            zone,
            stretches,
            initialised,
            written: false,
            accessed: false,
            freed: false,
            live: false,
            writable: false,
            non_null: false,
            room: 0,
            view: None,
            recast: false,
            nodes: Vec::new(),
        }
    }
}

impl Outcome {
    /// That of a function that may do anything.
    pub fn unknown() -> Outcome {
        Outcome::anything_in(vec![Area::Anywhere], Definedness::Kept, false)
    }

    pub fn anything_in(areas: Vec<Area>, definedness: Definedness, frees: bool) -> Outcome {
        let how = Scrambling { definedness, ..Scrambling::PLAIN };
        let mut changes =
            vec![Change::Link(areas.clone(), areas.clone()), Change::ScrambleAreas { areas: areas.clone(), how }];
        changes.extend(frees.then_some(Change::FreeSome(areas, None)));
        Outcome { returns: true, effects: changes.into_iter().map(Effect::always).collect(), ..Outcome::default() }
    }
}
