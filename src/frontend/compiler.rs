//! Runs the user's compiler.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Output, Stdio};

use super::Command;
use super::flags::Flags;
use super::headers::{AVR_WRAPPERS, WRAPPERS};
use super::scan::{ECV_GUARD, tidy};
use crate::source::InputError;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Compiler {
    program: OsString,
    /// The compiler's own leading arguments, which may name a further program, as in `ccache gcc`.
    leading: Vec<OsString>,
    directory: PathBuf,
    pub flags: Flags,
}

impl Compiler {
    pub fn new(command: &Command) -> Result<Self, String> {
        let (program, rest) = command.compiler.split_first().ok_or("no compiler is named")?;
        let (leading, flags) = rest.split_at(rest.iter().take_while(|word| !is_flag(word)).count());
        Ok(Compiler {
            program: program.clone(),
            leading: leading.to_vec(),
            directory: command.directory.clone(),
            flags: Flags::select(&[flags, &command.flags].concat(), &command.directory)?,
        })
    }

    fn process(&self) -> process::Command {
        let mut process = process::Command::new(&self.program);
        if !self.directory.as_os_str().is_empty() {
            process.current_dir(&self.directory);
        }
        // Messages are read below, and the two variables would make gcc write a file.
        process.env("LC_ALL", "C").env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
        process.args(&self.leading);
        process
    }

    fn cannot_run(&self, error: std::io::Error) -> String {
        format!("cannot run the compiler `{}`: {error}", self.program.display())
    }

    fn is_for_avr(&self) -> bool {
        [&self.program].into_iter().chain(&self.leading).chain(&self.flags.0).any(|word| {
            let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("avr-gcc") || name.starts_with("-mmcu=at") || name.starts_with("--target=avr")
        })
    }

    /// With `skip_ecv_header`, Escher's `ecv.h` comes out empty.
    pub fn preprocess(&self, file: &Path, headers: &Path, skip_ecv_header: bool) -> Result<Vec<u8>, Vec<InputError>> {
        let mut process = self.process();
        if self.is_for_avr() {
            process.arg("-isystem").arg(headers.join(AVR_WRAPPERS));
        }
        process.arg("-isystem").arg(headers.join(WRAPPERS)).args(&self.flags.0).arg("-isystem").arg(headers);
        // Optimised and fortified builds swap library calls for inline bodies, which would hide their contracts.
        process.args(["-E", "-dD", "-dI", "-w", "-D__SUREC__", "-U_FORTIFY_SOURCE", "-D__NO_INLINE__", "-xc"]);
        if skip_ecv_header {
            process.arg(format!("-D{ECV_GUARD}")).arg("-D__ECV__");
        }
        process.arg(if is_flag(&file.into()) { Path::new(".").join(file) } else { file.into() });
        let whole_file =
            |message| vec![InputError { file: tidy(&self.directory.join(file)), line: 0, column: 0, message }];
        let output = process.stdin(Stdio::null()).output().map_err(|error| whole_file(self.cannot_run(error)))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let messages = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<_> = messages.lines().filter_map(|line| self.located_error(line)).collect();
        Err(if errors.is_empty() { whole_file(self.failure(&output)) } else { errors })
    }

    /// Compiles `source` to assembly.
    pub fn assemble(&self, source: &str) -> Result<String, String> {
        let mut process = self.process();
        process.args(self.flags.without_forced_includes()).args(["-S", "-w", "-o", "-", "-xc", "-"]);
        process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = process.spawn().map_err(|error| self.cannot_run(error))?;
        // If the compiler stops reading, its own message says why.
        let _ = child.stdin.take().map(|mut input| input.write_all(source.as_bytes()));
        let output = child.wait_with_output().map_err(|error| self.cannot_run(error))?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into())
        } else {
            Err(self.failure(&output))
        }
    }

    fn failure(&self, output: &Output) -> String {
        let messages = String::from_utf8_lossy(&output.stderr);
        let reason = messages.lines().find(|line| line.contains("error")).or(messages.lines().next());
        format!("`{}` failed: {}", self.program.display(), reason.map_or(output.status.to_string(), str::to_owned))
    }

    /// Reads `FILE:LINE[:COLUMN]: [fatal ]error: MESSAGE`.
    fn located_error(&self, text: &str) -> Option<InputError> {
        let (place, message) = text.split_once(": fatal error: ").or_else(|| text.split_once(": error: "))?;
        let split_number = |place| str::rsplit_once(place, ':').and_then(|(rest, n)| Some((rest, n.parse().ok()?)));
        let (rest, last) = split_number(place)?;
        let (file, line, column) = split_number(rest).map_or((rest, last, 0), |(file, line)| (file, line, last));
        (!file.starts_with(['<', ' '])).then(|| InputError {
            file: tidy(&self.directory.join(file)),
            line,
            column,
            message: message.into(),
        })
    }
}

fn is_flag(word: &OsString) -> bool {
    matches!(word.as_encoded_bytes(), [b'-' | b'@', ..])
}
