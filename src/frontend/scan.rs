//! Reads the output of `cc -E -dD -dI`: tokens, line markers, macro definitions, includes and pragmas.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::headers::is_ours;
use super::keywords::define_keywords;
use super::macros::Macros;
use super::pragmas::{Complaint, Pragmas};
use super::syntax::Directive;
use super::token::{Place, Token, tokenize};

/// The guard of Escher's `ecv.h`. Ours defines it too, after `OUR_GUARD`.
pub const ECV_GUARD: &str = "__ECV_H_INCLUDED__";
const OUR_GUARD: &str = "SUREC_ECV_H";

#[derive(Default)]
pub struct File {
    pub path: PathBuf,
    pub system: bool,
    /// The preprocessor opened it, which it need not have done for a name in a `#line`.
    pub opened: bool,
    /// It is `ecv.h` or, after [`Stream::spread_ecv_rule`], includes it.
    pub ecv: bool,
    includers: Vec<u32>,
}

/// A translation unit as tokens.
#[derive(Default)]
pub struct Stream<'a> {
    pub tokens: Vec<Token<'a>>,
    pub files: Vec<File>,
    pub macros: Macros<'a>,
    pub pragmas: Pragmas<'a>,
    pub complaints: Vec<(Place, Complaint)>,
    /// Escher's own `ecv.h`, if the unit read it.
    pub foreign_ecv_header: Option<PathBuf>,
    /// See [`super::Unit::system_directives`].
    pub system_directives: Vec<Directive>,
    /// Includes that a guard made the preprocessor skip: the including file, and the name as written.
    skipped_includes: Vec<(u32, &'a [u8])>,
}

struct Scanner<'a, 'd> {
    stream: Stream<'a>,
    arena: &'a Bump,
    run: Run<'d>,
    ids: FxHashMap<&'a [u8], u32>,
    /// The files being read, outermost first.
    open: Vec<u32>,
    /// The file and line of the next line of output.
    file: u32,
    line: u32,
    /// The last `#include` has not yet been seen to enter its file.
    including: bool,
    /// The last `#include` of a user's file.
    directive: Option<&'a [u8]>,
    /// The user's `#define` and `#undef` lines since the last system header, each with its macro's name.
    settings: Vec<(&'a [u8], &'a [u8])>,
}

/// What [`scan`] needs to know of the preprocessor's run.
#[derive(Clone, Copy)]
pub struct Run<'r> {
    pub file: &'r Path,
    pub directory: &'r Path,
    /// From `-fpack-struct`.
    pub pack: Option<u32>,
    /// A header that was made to come out empty, and that stands for our `ecv.h`.
    pub emptied_header: Option<&'r Path>,
}

pub fn scan<'a>(output: &'a [u8], run: Run, arena: &'a Bump) -> Stream<'a> {
    let main = File { path: tidy(&run.directory.join(run.file)), opened: true, ..File::default() };
    let stream = Stream { files: vec![main], pragmas: Pragmas::new(run.pack), ..Stream::default() };
    let (ids, open, settings) = (FxHashMap::default(), vec![0], Vec::new());
    let mut scanner =
        Scanner { stream, arena, run, ids, open, file: 0, line: 1, including: false, directive: None, settings };
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', output).chain([output.len()]) {
        scanner.read_line(&output[start..end]);
        start = end + 1;
    }
    scanner.stream
}

impl<'a> Scanner<'a, '_> {
    fn read_line(&mut self, text: &'a [u8]) {
        let (file, line) = (self.file, self.line);
        self.line = line.saturating_add(1);
        match text {
            [b'#', b' ', rest @ ..] => self.read_line_marker(rest),
            [b'#', rest @ ..] => self.read_directive(rest, Place { file, line, column: 1, ..Place::default() }),
            _ => self.stream.tokens.extend(
                tokenize(text, self.arena).map(|token| Token { place: Place { file, line, ..token.place }, ..token }),
            ),
        }
    }

    fn current(&self) -> u32 {
        self.open.last().copied().unwrap_or(0)
    }

    fn read_directive(&mut self, text: &'a [u8], place: Place) {
        let (directive, rest) = first_word(text);
        let (at, current) = (self.stream.tokens.len(), self.current());
        self.including = false;
        let (holder, named) = (&self.stream.files[current as usize], &self.stream.files[self.file as usize]);
        let is_users = !holder.system && !named.is_pseudo();
        self.directive = (is_users && directive == b"include").then_some(text);
        if (is_users || named.is_command_line()) && matches!(directive, b"define" | b"undef") {
            self.settings.push((text, first_word(rest).0));
        }
        match directive {
            b"define" => {
                let (name, replacement) = first_word(rest);
                self.stream.macros.define(at, name, Some(replacement));
                if name == ECV_GUARD.as_bytes() && !self.stream.files[self.file as usize].is_pseudo() {
                    let file = &mut self.stream.files[current as usize];
                    file.ecv = true;
                    if self.stream.macros.text(OUR_GUARD, at).is_none() {
                        self.stream.foreign_ecv_header = Some(file.path.clone());
                    }
                }
            }
            b"undef" => self.stream.macros.define(at, first_word(rest).0, None),
            b"include" | b"include_next" => {
                let name = rest.split(|byte| matches!(byte, b'"' | b'<' | b'>')).nth(1);
                self.stream.skipped_includes.push((current, name.unwrap_or_default()));
                self.including = true;
            }
            b"pragma" => {
                let mut words: Vec<_> = tokenize(rest, self.arena).collect();
                // Compilers leave macros in pragmas unexpanded.
                if let [Token { text: "surec", .. }, _, bound @ ..] = &words[..]
                    && let Some((expansion, _)) = self.stream.macros.expander(at, self.arena).expand_first(bound)
                {
                    words.splice(2..3, expansion);
                }
                if let Err(complaint) = self.stream.pragmas.read(at, &words) {
                    self.stream.complaints.push((place, complaint));
                }
            }
            _ => {}
        }
    }

    /// Reads `LINE "FILE" FLAGS`, where flag 1 enters a file, 2 returns to one and 3 marks a system header.
    fn read_line_marker(&mut self, text: &'a [u8]) {
        let (Some(open), Some(close)) = (memchr::memchr(b'"', text), memchr::memrchr(b'"', text)) else { return };
        let Some(line) = str::from_utf8(&text[..open]).ok().and_then(|line| line.trim().parse().ok()) else { return };
        let Some(name) = text.get(open + 1..close) else { return };
        let (flags, at, current) = (&text[close..], self.stream.tokens.len(), self.current());
        let known = self.stream.files.len();
        (self.file, self.line) = (self.intern(name), line);
        let inherited_system = self.stream.files[current as usize].system;
        let file = &mut self.stream.files[self.file as usize];
        if flags.contains(&b'1') {
            if !file.opened {
                (file.opened, file.system) = (!file.is_pseudo(), flags.contains(&b'3'));
                if self.run.emptied_header == Some(&file.path) {
                    file.ecv = true;
                    define_keywords(&mut self.stream.macros, at);
                }
            }
            file.includers.push(current);
            if let Some(directive) = self.directive.take().filter(|_| file.system && !is_ours(&file.path)) {
                let owned = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
                let lines = self.settings.drain(..).map(|(text, name)| (text, Some(name))).chain([(directive, None)]);
                let lines = lines.map(|(text, name)| Directive { text: owned(text), macro_name: name.map(owned) });
                self.stream.system_directives.extend(lines);
            }
            self.open.push(self.file);
            self.stream.pragmas.enter_file(at);
            if std::mem::take(&mut self.including) {
                self.stream.skipped_includes.pop();
            }
        } else if flags.contains(&b'2') {
            self.open.pop();
            self.stream.pragmas.leave_file(at);
            self.including = false;
        } else if self.file as usize >= known {
            // A name from `#line` stands for the file that holds the directive.
            file.system = inherited_system;
            self.stream.files[current as usize].includers.push(self.file);
        }
    }

    fn intern(&mut self, name: &'a [u8]) -> u32 {
        let files = &mut self.stream.files;
        *self.ids.entry(name).or_insert_with(|| {
            let written = PathBuf::from(OsString::from_vec(unescape(name)));
            let path = if name.starts_with(b"<") { written } else { tidy(&self.run.directory.join(written)) };
            if path == files[0].path {
                return 0;
            }
            files.push(File { path, ..File::default() });
            files.len() as u32 - 1
        })
    }
}

impl File {
    pub fn system(path: PathBuf) -> Self {
        File { path, system: true, ..File::default() }
    }

    pub fn user(path: PathBuf) -> Self {
        File { path, ..File::default() }
    }

    /// `<built-in>` or `<command-line>`.
    fn is_pseudo(&self) -> bool {
        self.path.as_os_str().as_encoded_bytes().starts_with(b"<")
    }

    fn is_command_line(&self) -> bool {
        self.path.as_os_str().as_encoded_bytes().starts_with(b"<command")
    }
}

impl Stream<'_> {
    /// Marks each file that includes `ecv.h`, directly or not.
    pub fn spread_ecv_rule(&mut self) {
        let mut work: Vec<_> = (0..self.files.len()).filter(|&file| self.files[file].ecv).collect();
        if work.is_empty() {
            return;
        }
        for &(includer, name) in &self.skipped_includes {
            let includer_file = &self.files[includer as usize];
            if includer_file.system && !name.ends_with(b"ecv.h") {
                continue;
            }
            let name = PathBuf::from(OsString::from_vec(name.to_vec()));
            let sibling = tidy(&includer_file.path.with_file_name(&name));
            let tail: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
            let find = |matches: &dyn Fn(&Path) -> bool| self.files.iter().position(|file| matches(&file.path));
            if let Some(included) = find(&|path| path == sibling).or_else(|| find(&|path| path.ends_with(&tail))) {
                self.files[included].includers.push(includer);
            }
        }
        while let Some(file) = work.pop() {
            for includer in std::mem::take(&mut self.files[file].includers) {
                if !std::mem::replace(&mut self.files[includer as usize].ecv, true) {
                    work.push(includer as usize);
                }
            }
        }
    }
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    text.split_at(text.iter().position(|byte| b" (\r".contains(byte)).unwrap_or(text.len()))
}

fn unescape(mut name: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    loop {
        let (byte, length) = match *name {
            [] => return bytes,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | (c & 7), 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        name = &name[length..];
    }
}

/// Gives one name to a file that is reached as `./a.h` and as `src/../a.h`.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() && !tidy.is_symlink() => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}
