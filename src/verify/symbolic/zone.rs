//! Which parts of memory an access can touch.
//!
//! Each pointer found on entry gets a region, and regions are taken to be apart: callers prove it.
//! A region found through another lies beyond that one.

use serde::{Deserialize, Serialize};

/// A set of regions, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Zone {
    pub own: u128,
    /// Every region beyond one of these belongs too, those not yet found included.
    pub beyond: u128,
    /// The regions through which its own were found.
    pub through: u128,
}

impl Zone {
    /// Stands for no memory itself: the non-static globals lie beyond it.
    pub const EXTERNALS: Zone = Zone::region(0);
    pub const STATICS: Zone = Zone::region(1);
    pub const CONSTANTS: Zone = Zone::region(2);
    /// Stands for no memory: the events that only say where links may lead.
    pub const LINKS: Zone = Zone::region(3);
    /// Stands for no memory: what the non-static globals may lead to lies beyond it, though it was found otherwise.
    pub const EXPOSED: Zone = Zone::region(4);
    /// All the objects that the function and its callees make.
    pub const MADE: Zone = Zone { own: !0 << (Zone::LAST_FREE + 1), beyond: 0, through: 0 };
    /// Objects that callees make and that their summaries do not name.
    pub const UNNAMED: Zone = Zone::region(Zone::LAST_FREE + 1);
    /// Functions. The statics lie within their reach, since whoever is given one may call it.
    pub const CODE: Zone = Zone::region(Zone::LAST_FREE + 2);
    pub const ANYWHERE: Zone = Zone { own: !0, beyond: !0, through: !0 };

    pub(super) const FIRST_FREE: u32 = 5;
    /// Regions past this one share it, and so may alias.
    pub(super) const LAST_FREE: u32 = 103;

    pub const fn region(bit: u32) -> Zone {
        Zone { own: 1 << bit, beyond: 0, through: 0 }
    }

    /// Objects that the function makes have constant numbers, so that they can share regions.
    pub(super) fn made(number: i128) -> Zone {
        Zone::region(Zone::LAST_FREE + 3 + (number % i128::from(125 - Zone::LAST_FREE)) as u32)
    }

    pub fn found_through(self, parent: Zone) -> Zone {
        Zone { through: self.through | parent.through | parent.own | parent.beyond, ..self }
    }

    /// What the pointers held here on entry reach.
    pub fn further(self) -> Zone {
        Zone { own: 0, beyond: self.own | self.beyond, through: 0 }.found_through(self)
    }

    pub fn union(self, other: Zone) -> Zone {
        Zone { own: self.own | other.own, beyond: self.beyond | other.beyond, through: self.through | other.through }
    }

    pub fn without(self, other: Zone) -> Zone {
        Zone { own: self.own & !other.own, beyond: self.beyond & !other.own, through: self.through & !other.own }
    }

    pub fn meets(self, other: Zone) -> bool {
        (self.own & other.own) | (self.beyond & other.through) | (self.through & other.beyond) != 0
    }
}
