//! One file's way from the compiler to its items.

use std::path::{Path, PathBuf};

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::additions::{Addition, splice};
use super::align::align;
use super::compiler::Compiler;
use super::headers::is_ours;
use super::keywords::{prefix_keywords, restore_names, split_ranges};
use super::listing::Declaration;
use super::parse::{Draft, parse};
use super::pragmas::Complaint;
use super::probe::Probes;
use super::rewrite::Rewriter;
use super::scan::{File, Run, Stream, scan, tidy};
use super::source_file::SourceFile;
use super::split::{Brackets, Chunk, mentions, needed, split};
use super::syntax::{Allow, BrokenFunction, Item, Parsed, Unit};
use super::token::Place;
use super::{Command, Output, OutputStore, Target};
use crate::source::{FileId, InputError, Loc};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// Values of `__STDC_VERSION__` above this are C23 or its drafts.
const C17: &str = "201710L";

/// A unit whose file ids are still its own: indices into `paths`.
#[derive(Default)]
pub struct LocalUnit {
    unit: Unit,
    paths: Vec<PathBuf>,
    errors: Vec<InputError>,
    warnings: Vec<InputError>,
    allows: Vec<Allow>,
    /// The names that its items mention.
    pub names: FxHashSet<String>,
    /// False if the target is only the default.
    pub preprocessed: bool,
}

impl LocalUnit {
    /// A unit that could not be read at all.
    pub fn failed(command: &Command, message: String) -> Self {
        let file = tidy(&command.directory.join(&command.file));
        let errors = vec![InputError { file: file.clone(), line: 0, column: 0, message }];
        LocalUnit { paths: vec![file], errors, ..LocalUnit::default() }
    }

    /// `outputs` comes with the command's index there.
    pub fn read(
        command: &Command,
        additions: &[Addition],
        headers: &Path,
        probes: &Probes,
        outputs: Option<(&dyn OutputStore, usize)>,
    ) -> Self {
        Self::try_read(command, additions, headers, probes, outputs)
            .unwrap_or_else(|errors| LocalUnit { errors, ..Self::failed(command, String::new()) })
    }

    fn try_read(
        command: &Command,
        additions: &[Addition],
        headers: &Path,
        probes: &Probes,
        outputs: Option<(&dyn OutputStore, usize)>,
    ) -> Result<Self, Vec<InputError>> {
        let whole_file = |message| Self::failed(command, message).errors;
        if let Err(error) = std::fs::metadata(command.directory.join(&command.file)) {
            return Err(whole_file(format!("cannot read the file: {error}")));
        }
        let compiler = Compiler::new(command).map_err(whole_file)?;
        let arena = Bump::new();
        let preprocess = |emptied_header: Option<PathBuf>| {
            let text = compiler.preprocess(&command.file, headers, emptied_header.is_some());
            text.map(|text| Output { text, emptied_header })
        };
        let scan = |output: &Output| {
            let (emptied_header, pack) = (output.emptied_header.as_deref(), compiler.flags.pack());
            let run = Run { file: &command.file, directory: &command.directory, pack, emptied_header };
            scan(arena.alloc_slice_copy(&output.text), run, &arena)
        };
        let stored = outputs.and_then(|(store, index)| store.get(index));
        let is_new = stored.is_none();
        let mut output = stored.map_or_else(|| preprocess(None), Ok)?;
        let mut stream = scan(&output);
        // Escher's header has erased the annotations, so the file is read again without it.
        if let Some(header) = stream.foreign_ecv_header.take().filter(|_| is_new) {
            output = preprocess(Some(header))?;
            stream = scan(&output);
        }
        outputs.iter().filter(|_| is_new).for_each(|(store, index)| store.put(*index, &output));
        let target = probes.target(&compiler, &stream.macros).map_err(whole_file)?;
        let sources: Vec<_> =
            stream.files.iter().map(|file| if file.system { Vec::new() } else { read_source(&file.path) }).collect();
        Ok(Self::from_stream(stream, &sources, target, output.emptied_header.is_some(), additions, &arena))
    }

    /// `text` stands both for the source and for the preprocessor's output.
    pub fn from_preprocessed(text: &[u8]) -> Self {
        let arena = Bump::new();
        let run = Run { file: Path::new("input.c"), directory: Path::new(""), pack: None, emptied_header: None };
        let stream = scan(text, run, &arena);
        let mut sources = vec![text.to_vec()];
        sources.resize(stream.files.len(), Vec::new());
        Self::from_stream(stream, &sources, Target::default(), false, &[], &arena)
    }

    fn from_stream<'a>(
        mut stream: Stream<'a>,
        sources: &'a [Vec<u8>],
        target: Target,
        short_keywords: bool,
        additions: &'a [Addition],
        arena: &'a Bump,
    ) -> Self {
        stream.spread_ecv_rule();
        let mut local = LocalUnit { preprocessed: true, ..LocalUnit::default() };
        local.place_tokens(&mut stream, sources, arena);
        if short_keywords {
            prefix_keywords(&mut stream.tokens, &stream.macros);
        }
        splice(&mut stream, additions, arena);
        let file_count = stream.files.len();
        local.parse(stream, target, [], arena);
        local.set_sources(sources.to_vec());
        local.unit.map.sources.resize(file_count, Vec::new());
        local
    }

    pub fn set_sources(&mut self, sources: Vec<Vec<u8>>) {
        self.unit.map.sources = sources;
    }

    pub fn target(&self) -> Target {
        self.unit.target
    }

    fn place_tokens<'a>(&mut self, stream: &mut Stream<'a>, sources: &'a [Vec<u8>], arena: &'a Bump) {
        let mut files = Vec::new();
        for (file, bytes) in (0..).zip(sources) {
            let mut source = (!bytes.is_empty()).then(|| SourceFile::read(file, bytes, arena));
            if let Some(source) = &mut source {
                stream.complaints.extend(source.errors.drain(..).map(|(place, text)| (place, Complaint::Error(text))));
                self.allows.extend(source.deviations.drain(..).map(|deviation| Allow {
                    file: FileId(file),
                    line: deviation.line,
                    check: deviation.check,
                    reason: deviation.reason,
                }));
            }
            files.push(source);
        }
        align(&mut stream.tokens, &files, &stream.macros, arena);
    }

    /// Parses the user's declarations, those that declare one of `names`, and all that these need.
    pub fn parse<'a>(
        &mut self,
        mut stream: Stream<'a>,
        target: Target,
        names: impl IntoIterator<Item = &'a str>,
        arena: &'a Bump,
    ) {
        restore_names(&mut stream.tokens);
        if let Some((tokens, new_index)) = split_ranges(&stream.tokens, &stream.macros, arena) {
            stream.tokens = tokens;
            stream.pragmas.renumber(|index| new_index[index]);
        }
        let tokens = &stream.tokens;
        let brackets = Brackets::new(tokens);
        let chunks = split(tokens, &brackets);
        let needed = needed(tokens, &chunks, |chunk| !file_of(&stream, chunk).system, names);
        let c23 = stream.macros.text("__STDC_VERSION__", 0).is_some_and(|version| version > C17);
        let mut rewriter = Rewriter::new(tokens, &brackets, &stream.pragmas, c23, arena);
        let chunks = chunks.iter().zip(needed).filter_map(|(chunk, needed)| needed.then_some(chunk));
        let mut drafts: Vec<_> = chunks.map(|chunk| Draft::new(chunk, tokens, &mut rewriter)).collect();
        self.unit.map = parse(&mut drafts, tokens);
        self.unit.target = target;
        self.unit.inputs = stream.files.iter().filter(|file| file.opened).map(|file| file.path.clone()).collect();
        self.paths = stream.files.iter().map(|file| file.path.clone()).collect();
        let names: FxHashSet<_> =
            drafts.iter().flat_map(|draft| mentions(&tokens[draft.chunk.tokens.clone()])).collect();
        self.names = names.into_iter().map(String::from).collect();
        self.collect(drafts, &stream);
        self.unit.system_directives = stream.system_directives;
        for (place, complaint) in stream.complaints {
            self.complain(place, complaint);
        }
    }

    fn collect(&mut self, drafts: Vec<Draft>, stream: &Stream) {
        let mut after_last_body = 0;
        for Draft { chunk, error, declarations, .. } in drafts {
            let (start, file) = (chunk.tokens.start, file_of(stream, chunk));
            let first = self.unit.declarations.last().map_or(0, |before| before.tokens.end);
            let moved = |tokens: &[usize]| tokens.iter().map(|at| at - start + first).collect();
            self.unit.declarations.push(Declaration {
                tokens: first..first + chunk.tokens.len(),
                declarators: moved(&chunk.declarators),
                inner_names: moved(&chunk.inner_names),
                typedef: chunk.typedef,
                ghost: chunk.ghost || stream.tokens[start].text == "_ecv_ghost",
                has_body: chunk.has_body,
                system: file.system && !is_ours(&file.path),
                broken: error.is_some(),
                pack: stream.pragmas.pack.at(start).copied().flatten(),
            });
            let mut unroll = None;
            if chunk.has_body && !file.system {
                unroll =
                    stream.pragmas.unroll.entry(start).filter(|(at, _)| *at >= after_last_body).map(|entry| entry.1);
                after_last_body = chunk.tokens.end;
            }
            let verify = stream.pragmas.verify.at(start).copied().unwrap_or(true);
            self.unit.items.extend(declarations.into_iter().map(|declaration| Item {
                declaration,
                system: file.system,
                ecv_pointers: file.ecv,
                verify,
                unroll,
            }));
            let Some(error) = error else { continue };
            // The mention that pulled in a system header's declaration may have been of something else.
            let complaint = if file.system { Complaint::Warning } else { Complaint::Error };
            self.complain(stream.tokens[error.token].place, complaint(error.message));
            if let Some(&name) = chunk.declarators.last().filter(|_| chunk.has_body && !file.system) {
                let (name, Place { file, line, column, .. }) = (stream.tokens[name].text, stream.tokens[name].place);
                let loc = Loc { file: FileId(file), line, column, length: name.len() as u32, ..Loc::default() };
                self.unit.broken.push(BrokenFunction { name: name.into(), loc });
            }
        }
    }

    fn complain(&mut self, place: Place, complaint: Complaint) {
        let (list, message) = match complaint {
            Complaint::Error(message) => (&mut self.errors, message),
            Complaint::Warning(message) => (&mut self.warnings, message),
        };
        let file = self.paths[place.file as usize].clone();
        list.push(InputError { file, line: place.line, column: place.column, message });
    }

    /// Gives it the program's file ids, and moves its messages there.
    pub fn join(self, parsed: &mut Parsed, index: usize) -> Unit {
        let files: Vec<_> = self.paths.iter().map(|path| parsed.files.intern(path)).collect();
        let shared = |local: FileId| files[local.0 as usize];
        parsed.errors.extend(self.errors);
        parsed.warnings.extend(self.warnings);
        parsed.allows.extend(self.allows.into_iter().map(|allow| Allow { file: shared(allow.file), ..allow }));
        let mut unit = self.unit;
        unit.broken.iter_mut().for_each(|function| function.loc.file = shared(function.loc.file));
        unit.file = files.first().copied().unwrap_or_default();
        (unit.map.files, unit.map.unit) = (files, index as u32);
        unit
    }
}

/// The file that a declaration belongs to: that of its end, since a header may hold only its first words.
fn file_of<'s>(stream: &'s Stream, chunk: &Chunk) -> &'s File {
    &stream.files[stream.tokens[chunk.tokens.end - 1].place.file as usize]
}

/// Empty for a file that cannot be read again, such as a pipe or a name from `#line`. Only its columns suffer.
fn read_source(path: &Path) -> Vec<u8> {
    let mut bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    bytes
}
