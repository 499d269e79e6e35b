//! The pragmas that change layout or verification. All others are ignored.

use rustc_hash::FxHashSet;

use super::token::{Timeline, Token};

#[derive(Default)]
pub struct Pragmas<'a> {
    /// The largest alignment of a member.
    pub pack: Timeline<Option<u32>>,
    pub verify: Timeline<bool>,
    pub unroll: Timeline<u32>,
    pub weak: FxHashSet<&'a str>,
    default_pack: Option<u32>,
    pack_stack: Vec<(Option<&'a str>, Option<u32>)>,
    file: Verification,
    including_files: Vec<Verification>,
}

#[derive(Clone, Copy, Default)]
struct Verification {
    off: bool,
    off_in_includes: bool,
}

pub enum Complaint {
    Error(String),
    Warning(String),
}

impl<'a> Pragmas<'a> {
    pub fn new(default_pack: Option<u32>) -> Self {
        let mut pragmas = Pragmas { default_pack, ..Pragmas::default() };
        pragmas.pack.set(0, default_pack);
        pragmas
    }

    /// Follows a change in the numbering of the tokens.
    pub fn renumber(&mut self, new_index: impl Fn(usize) -> usize) {
        self.pack.renumber(&new_index);
        self.verify.renumber(&new_index);
        self.unroll.renumber(&new_index);
    }

    pub fn enter_file(&mut self, from: usize) {
        self.including_files.push(self.file);
        self.file = Verification { off: self.file.off || self.file.off_in_includes, off_in_includes: false };
        self.verify.set(from, !self.file.off);
    }

    pub fn leave_file(&mut self, from: usize) {
        self.file = self.including_files.pop().unwrap_or_default();
        self.verify.set(from, !self.file.off);
    }

    /// Takes in the words of a pragma that comes before token `from`.
    pub fn read(&mut self, from: usize, tokens: &[Token<'a>]) -> Result<(), Complaint> {
        let words: Vec<_> =
            tokens.iter().map(|token| token.text).filter(|word| !matches!(*word, "(" | ")" | ",")).collect();
        match words[..] {
            ["pack", ref arguments @ ..] => self.read_pack(from, arguments),
            ["weak", name, ..] => drop(self.weak.insert(name)),
            ["ECV", "noverifyincludefiles"] => self.file.off_in_includes = true,
            ["ECV", "verifyincludefiles"] => self.file.off_in_includes = false,
            ["ECV", "noverify"] => {
                self.file.off = true;
                self.verify.set(from, false);
            }
            ["ECV", ..] => return Err(Complaint::Warning(format!("`#pragma {}` is ignored", words.join(" ")))),
            ["surec", ref rest @ ..] => {
                let bound = if let ["unroll", bound] = rest { number(bound) } else { None };
                let malformed = || Complaint::Error("expected `#pragma surec unroll N`, with a whole number".into());
                self.unroll.set(from, bound.ok_or_else(malformed)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn read_pack(&mut self, from: usize, arguments: &[&'a str]) {
        let mut pack = self.pack.at(from).copied().flatten();
        let label = arguments.iter().skip(1).copied().find(|word| number(word).is_none());
        match arguments {
            [] => pack = self.default_pack,
            ["push", ..] => self.pack_stack.push((label, pack)),
            ["pop", ..] => {
                if let Some(at) = self.pack_stack.iter().rposition(|(name, _)| label.is_none() || *name == label) {
                    pack = self.pack_stack[at].1;
                    self.pack_stack.truncate(at);
                }
            }
            _ => {}
        }
        match arguments.last().and_then(|word| number(word)) {
            Some(0) => pack = self.default_pack,
            Some(bytes) if bytes.is_power_of_two() => pack = Some(bytes),
            _ => {}
        }
        self.pack.set(from, pack);
    }
}

fn number(word: &str) -> Option<u32> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}
