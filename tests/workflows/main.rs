//! surec as people use it: from a shell, make, CMake, git and a browser.

mod annotations;
mod baseline;
mod budget;
mod builds;
mod cache;
mod check;
mod collections;
mod compliance;
mod evidence;
mod explain;
mod formats;
mod hooks;
mod misra;
mod package;
mod robustness;
mod scale;
mod support;
mod targets;
