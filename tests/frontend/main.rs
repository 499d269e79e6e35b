//! The front end, from source text to the tree that lowering reads.

mod annotations;
mod builds;
mod dialect;
mod errors;
mod headers;
mod outline;
mod places;

use std::path::Path;
use std::process;

use surec::frontend::{Command, Parsed, parse_all};
use tempfile::TempDir;

/// gcc, and clang where it is installed.
fn compilers() -> Vec<&'static str> {
    let installed = |name: &&str| process::Command::new(name).arg("--version").output().is_ok();
    ["gcc"].into_iter().chain(["clang-19", "clang"].into_iter().find(installed)).collect()
}

struct Project(TempDir);

impl Project {
    fn new<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let project = Project(tempfile::Builder::new().prefix("a project ").tempdir().unwrap());
        for (name, contents) in files {
            let path = project.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, contents).unwrap();
        }
        project
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Parses `a.c`.
    fn parse(&self, compiler: &str, flags: &str) -> Parsed {
        parse_all(&[Command {
            file: "a.c".into(),
            directory: self.path().into(),
            compiler: vec![compiler.into()],
            flags: flags.split_whitespace().map(Into::into).collect(),
        }])
    }

    /// What `view` sees in `a.c`, which must be free of errors and look the same with each compiler.
    #[track_caller]
    fn view<T: PartialEq + std::fmt::Debug>(&self, flags: &str, view: impl Fn(&Parsed) -> T) -> T {
        let mut views: Vec<_> = (compilers().into_iter())
            .map(|compiler| {
                let parsed = self.parse(compiler, flags);
                assert_eq!(parsed.errors, [], "with {compiler}");
                view(&parsed)
            })
            .collect();
        assert_eq!(views.first(), views.last(), "the compilers differ");
        views.remove(0)
    }
}

/// Checks the outline of one file: see [`outline::outline`].
#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(Project::new(&[("a.c", source)]).view("", outline::outline), expected);
}
