//! Results kept between runs. Nothing here can fail: whatever goes wrong is a miss.

mod build;
mod fingerprints;
mod functions;
mod run;
mod store;
mod units;

pub use functions::FunctionCache;
pub use run::RunCache;
pub use store::{Key, Store};
pub use units::parse;
