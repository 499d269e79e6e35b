//! A static verifier for C. `docs/architecture.md` is the map of these modules.

pub mod annotate;
pub mod cache;
pub mod checks;
pub mod cli;
pub mod disk;
pub mod frontend;
pub mod instance;
pub mod interp;
pub mod ir;
pub mod logic;
pub mod lower;
pub mod misra;
pub mod project;
pub mod report;
pub mod runnable;
pub mod settings;
pub mod source;
pub mod text;
pub mod verdict;
pub mod verify;
pub mod witness;
