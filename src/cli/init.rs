//! `surec init`.

use super::output::{print, save};
use super::{Outcome, Status};
use crate::project::CONFIG_FILE;
use std::path::Path;

/// A TOML array of those of the usual folders that exist here.
fn existing(folders: &[&str], prefix: &str) -> String {
    let found = folders.iter().filter(|folder| Path::new(folder).is_dir());
    format!("[{}]", found.map(|folder| format!("\"{prefix}{folder}\"")).collect::<Vec<_>>().join(", "))
}

pub fn init() -> Outcome {
    let file = Path::new(CONFIG_FILE);
    if file.symlink_metadata().is_ok() {
        return Err(format!("{CONFIG_FILE} exists, and was left as it is"));
    }
    let exclude = existing(&["build", "test", "tests", "example", "examples", "fuzz", "fuzzing"], "");
    let third_party = existing(&["third_party", "third-party", "vendor", "external", "deps"], "");
    let flags = existing(&["include", "inc"], "-I");
    let text = format!(
        r#"# Settings for surec. Paths start at this file's folder.

# Files, and folders to search for *.c. They are verified as one program.
sources = ["."]
# Not analysed. `*` and `**` are wildcards.
exclude = {exclude}
# Analysed for their contracts, but not reported.
third-party = {third_party}

# A compile_commands.json here or in build/ is used too.
flags = {flags}
# cc = "arm-none-eabi-gcc"

# `surec rules` lists the checks.
# enable = ["conversion"]
# disable = ["termination"]
# Unsigned types whose subtraction wraps on purpose.
# wrapping-types = ["tick_t"]
# fail-on = "violated"
"#
    );
    save(file, text.as_bytes())?;
    print(format!("Wrote {CONFIG_FILE}. Look it over, then run `surec check`.\n").as_bytes())?;
    Ok(Status::Clean)
}
