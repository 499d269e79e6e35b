//! Values as bytes that hold no number of this run.
//!
//! Functions, globals and types are numbered afresh in each run. So the bytes give each by its
//! place in a list of those that the value mentions. Places in the source are left out.

use super::{FunctionId, GlobalId, TypeId};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Type(TypeId),
    Global(GlobalId),
    Function(FunctionId),
}

thread_local! {
    /// The list of the value under way, since serde hands no state to the parts of a value.
    static MENTIONS: RefCell<IndexSet<Entity, FxBuildHasher>> = RefCell::default();
}

/// Also gives what the value mentions, in the order of first mention.
pub fn encode(value: &impl Serialize) -> (Vec<u8>, Vec<Entity>) {
    MENTIONS.take();
    let bytes = postcard::to_stdvec(value).expect("plain data can be serialised");
    (bytes, MENTIONS.take().into_iter().collect())
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8], mentions: Vec<Entity>) -> Option<T> {
    MENTIONS.set(mentions.into_iter().collect());
    postcard::from_bytes(bytes).ok()
}

/// An index into the list.
#[derive(Serialize, Deserialize)]
pub(super) struct Mention(usize);

macro_rules! mentioned {
    ($($id:ident $variant:ident),*) => {$(
        impl From<$id> for Mention {
            fn from(id: $id) -> Mention {
                Mention(MENTIONS.with_borrow_mut(|list| list.insert_full(Entity::$variant(id)).0))
            }
        }

        impl TryFrom<Mention> for $id {
            type Error = &'static str;

            fn try_from(mention: Mention) -> Result<$id, Self::Error> {
                match MENTIONS.with_borrow(|list| list.get_index(mention.0).copied()) {
                    Some(Entity::$variant(id)) => Ok(id),
                    _ => Err("not in the list of mentions"),
                }
            }
        }
    )*};
}

mentioned!(TypeId Type, GlobalId Global, FunctionId Function);
