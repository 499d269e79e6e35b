//! Results kept between runs. Nothing here can fail: whatever goes wrong is a miss.

mod fingerprints;
mod functions;
mod run;
mod store;

pub use functions::FunctionCache;
pub use run::RunCache;
pub use store::{Key, Store};
