//! `surec hook install`.

use super::output::{print, save, shell_words};
use super::{Outcome, Status, working_directory};
use crate::disk::shorten;
use crate::project::git::Git;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

pub fn install(arguments: &[String]) -> Outcome {
    let directory = working_directory()?;
    let git = Git::around(&directory)?;
    let hook = git.hooks_folder()?.join("pre-commit");
    let name = shorten(&directory, &hook).display();

    let program = std::env::current_exe().map_err(|error| format!("cannot find surec itself: {error}"))?;
    let program = shell_words([program.into()]);
    let folder =
        shell_words([std::path::Path::new(".").join(directory.strip_prefix(git.top).unwrap_or(&directory)).into()]);
    let check =
        shell_words(["check", "--staged"].into_iter().chain(arguments.iter().map(String::as_str)).map(OsString::from));
    let script = format!(
        "#!/bin/sh\n\
         # Written by `surec hook install`. `git commit --no-verify` skips it.\n\
         surec={program}\n\
         [ -x \"$surec\" ] || surec=surec\n\
         cd {folder} && exec \"$surec\" {check}\n"
    );

    if hook.symlink_metadata().is_ok() && !fs::read(&hook).is_ok_and(|existing| existing == script.as_bytes()) {
        return Err(format!(
            "{name} exists, and was left as it is. Delete it, or add this line to it:\n    (cd {folder} && surec {check}) || exit"
        ));
    }
    save(&hook, script.as_bytes())?;
    fs::set_permissions(&hook, Permissions::from_mode(0o755))
        .map_err(|error| format!("cannot write {name}: {error}"))?;
    print(format!("Installed {name}\n").as_bytes())?;
    Ok(Status::Clean)
}
