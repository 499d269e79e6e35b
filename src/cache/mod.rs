//! Results kept between runs. Nothing here can fail: whatever goes wrong is a miss.

mod run;
mod store;

pub use run::RunCache;
pub use store::{Key, Store};
