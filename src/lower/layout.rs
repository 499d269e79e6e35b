//! Where the members of a struct or union lie, by the rules that gcc and clang share on ELF targets.

use super::types::{Field, Ty};
use crate::frontend::Layout;
use crate::ir::Bits;

/// A member as it is declared.
pub struct Member {
    pub name: String,
    pub ty: Ty,
    pub width: Option<u8>,
    pub packed: bool,
    /// From `aligned` or `_Alignas`.
    pub align: Option<u64>,
}

pub struct Packing {
    pub union: bool,
    pub packed: bool,
    /// From `#pragma pack`.
    pub limit: Option<u64>,
    pub align: Option<u64>,
}

pub fn lay_out(members: Vec<Member>, packing: &Packing) -> (Vec<Field>, Layout) {
    let limited = |align: u64| packing.limit.map_or(align, |limit| align.min(limit));
    let round_up = |bit: u128, align: u64| bit.next_multiple_of(u128::from(align) * 8);
    let (mut fields, mut end, mut record_align) = (Vec::new(), 0u128, packing.align.unwrap_or(1));
    for Member { name, ty, width, packed, align: asked } in members {
        let packed = packed || packing.packed;
        let (natural, size) = (ty.align(), u128::from(ty.size().unwrap_or(0)) * 8);
        let unpacked = !packed || (width.is_some() && packing.limit.is_some());
        let align = limited(if unpacked { natural } else { 1 }.max(asked.unwrap_or(1)));
        let mut bit = if packing.union { 0 } else { end };
        match width {
            None => bit = round_up(bit, align),
            Some(0) => bit = round_up(bit, natural),
            Some(width) => {
                bit = asked.map_or(bit, |asked| round_up(bit, limited(asked)));
                let straddles = bit % (u128::from(natural) * 8) + u128::from(width) > size;
                if straddles && !packed && packing.limit.is_none() {
                    bit = round_up(bit, natural);
                }
            }
        }
        end = end.max(bit + width.map_or(size, u128::from));
        if width.is_none() || !name.is_empty() {
            record_align = record_align.max(align);
            let bits = width.map(|width| Bits { start: (bit % 8) as u8, width });
            fields.push(Field { name, offset: (bit / 8) as u64, ty, bits });
        }
    }
    (fields, Layout { size: (round_up(end, record_align) / 8) as u64, align: record_align })
}
