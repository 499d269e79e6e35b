use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub const SUREC: &str = env!("CARGO_BIN_EXE_surec");

/// Every obligation is proved.
pub const SAFE: &str = "\
extern volatile unsigned char input;
static const int table[4] = {1, 2, 3, 4};
int lookup(void)
{
    unsigned i = input;
    return i < 4 ? table[i] : 0;
}
";

/// `table[i]`, at 6:21, is violated.
pub fn buggy() -> String {
    SAFE.replace("i < 4", "i < 5")
}

/// The call on line 7 breaks the precondition inferred from line 3.
pub const BAD_CALL: &str = "\
int share(int parts)
{
    return 100 / parts;
}
int nobody(void)
{
    return share(0);
}
";

/// Has one `unproved` obligation and no violation.
pub const UNMODELLED: &str = "void idle(void)\n{\n    __asm__ volatile(\"nop\");\n}\n";

/// Has two findings that differ only in their lines, 3 and 4.
pub fn twice_unmodelled() -> String {
    UNMODELLED.replace('}', "    __asm__ volatile(\"nop\");\n}")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Whether a test that needs this command can run. CI must have them all.
pub fn has(command: &[&str]) -> bool {
    let works = Command::new(command[0]).args(&command[1..]).output().is_ok_and(|output| output.status.success());
    assert!(works || std::env::var_os("CI").is_none(), "`{}` must work in CI", command.join(" "));
    if !works {
        eprintln!("skipped: `{}` does not work here", command.join(" "));
    }
    works
}

/// A project folder, and beside it a home with its own cache and git settings.
pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    _scratch: TempDir,
}

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let scratch = TempDir::with_prefix("surec-test").unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let sandbox = Sandbox { root: top.join("my project"), home: top.join("home"), _scratch: scratch };
        fs::create_dir(&sandbox.root).unwrap();
        fs::create_dir(&sandbox.home).unwrap();
        fs::write(sandbox.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n").unwrap();
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        // A child writes it: were it open here while another test forks, running it would fail as busy.
        let script = "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\" && chmod +x \"$0\"";
        self.run("sh", &["-c", script, name, body]).exits(0);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn copy_in(&self, folder: &Path) {
        self.run("cp", &["-R", folder.join(".").to_str().unwrap(), "."]).exits(0);
    }

    pub fn files(&self) -> Vec<PathBuf> {
        walkdir::WalkDir::new(&self.root)
            .sort_by_file_name()
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
            .collect()
    }

    /// With surec on PATH, and nothing inherited that would change a result.
    pub fn command(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            [Path::new(SUREC).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", std::env::join_paths(folders).unwrap());
        command.envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
        command
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Ran {
        Ran::from(self.command(program).args(arguments))
    }

    /// A line for the shell.
    pub fn sh(&self, line: &str) -> Ran {
        self.run("sh", &["-c", line])
    }
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.out.contains(text) || self.err.contains(text), "no `{text}` in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Ran {
        assert!(!self.out.contains(text) && !self.err.contains(text), "`{text}` in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}:\n{}{}", self.out, self.err))
    }

    /// The names of the functions in a JSON report.
    #[track_caller]
    pub fn functions(&self) -> Vec<String> {
        let report = self.json();
        report["functions"].as_array().unwrap().iter().map(|each| each["name"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}
