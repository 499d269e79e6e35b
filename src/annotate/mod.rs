//! Inferred annotations, put into the user's source.

mod anchors;
mod patch;
mod proposals;

pub use anchors::{Anchor, function_anchor};
pub use patch::{Change, changes};
pub use proposals::{Kind, Proposal, Purpose, proposals, settle};

use crate::frontend::Parsed;
use crate::ir::{Program, SiteId};
use crate::lower;
use crate::settings::Settings;
use crate::source::{ADDED_FILE, InputError};

/// A program as it would be with some annotations added.
pub struct Trial {
    pub parsed: Parsed,
    pub program: Program,
    pub errors: Vec<InputError>,
}

impl Trial {
    pub fn new(parsed: Parsed, settings: &Settings) -> Trial {
        let lowered = lower::lower(&parsed, settings);
        let errors = parsed.errors.iter().cloned().chain(lowered.errors).collect();
        Trial { parsed, program: lowered.program, errors }
    }

    /// The index of the addition that a site comes from.
    pub fn addition_at(&self, function: &crate::ir::Function, site: SiteId) -> Option<usize> {
        let loc = function.site(site).loc;
        self.program.is_added(loc).then(|| loc.line as usize - 1)
    }
}

/// The index of the addition that an error is in.
pub fn faulty_addition(error: &InputError) -> Option<usize> {
    (error.file.as_os_str() == ADDED_FILE).then(|| error.line as usize - 1)
}
