//! Picks, from a build's flags, those that bear on preprocessing and on the target.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

/// Options that are kept, and whose value is the next argument.
const KEPT_WITH_VALUE: &str = "-I -D -U -A -B -F -G -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix \
    -iwithprefixbefore -isysroot -imultilib -iframework -isystem-after -ivfsoverlay --sysroot --include --config \
    -target -arch -specs --specs --param -mllvm -resource-dir -Xclang";

/// Options that are dropped, with the next argument.
const DROPPED_WITH_VALUE: &str = "-o -x -MF -MT -MQ -MJ -L -l -T -u -e -z -Xlinker -Xassembler -aux-info -dumpbase \
    -dumpbase-ext -dumpdir -framework -rpath -include-pch --output --serialize-diagnostics";

/// These choose another stage or change the form of the output.
const DROPPED: &str = "-c -S -E -P -C -CC -H -v -s -r -p -pg -### -shared -static -pie -no-pie -rdynamic -nostdlib \
    -nostartfiles -nodefaultlibs -pipe --coverage -emit-llvm -fsyntax-only -fpreprocessed -fdirectives-only --verbose";

/// Starts of options that write files, concern a later stage or only affect diagnostics.
const DROPPED_PREFIXES: &str = "-o -x -M -W -g -d -l -L -T -pedantic -save-temps --save-temps -static- -flto -fdump- \
    -fdiagnostics- -fcolor-diagnostics -fmessage-length -fstack-usage -fcallgraph-info -fprofile- -ftest-coverage \
    -ftime- -fopt-info -fsave-optimization-record -fanalyzer -fuse-ld -fuse-line-directives -fpch- -fdebug-cpp \
    -frewrite- -fminimize-whitespace --output=";

/// A response file that names itself must not be read for ever.
const MOST_RESPONSE_FILES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub Vec<OsString>);

fn listed(list: &str, flag: &str) -> bool {
    list.split(' ').any(|entry| entry == flag)
}

impl Flags {
    pub fn select(written: &[OsString], directory: &Path) -> Result<Flags, String> {
        let mut pending: Vec<OsString> = written.iter().rev().cloned().collect();
        let (mut kept, mut response_files) = (Vec::new(), 0);
        while let Some(flag) = pending.pop() {
            let text = flag.to_string_lossy();
            if let Some(name) = text.strip_prefix('@') {
                response_files += 1;
                if response_files > MOST_RESPONSE_FILES {
                    return Err(format!("response file {name} includes itself"));
                }
                pending.extend(response_file(&directory.join(name))?.into_iter().rev());
            } else if let Some(list) = text.strip_prefix("-Wp,") {
                // The file of `-Wp,-MD,file` becomes an operand, and is dropped as one.
                pending.extend(list.rsplit(',').map(OsString::from));
            } else if listed(KEPT_WITH_VALUE, &text) {
                let value = pending.pop().ok_or_else(|| format!("the flag {text} needs a value"))?;
                kept.extend([flag, value]);
            } else if listed(DROPPED_WITH_VALUE, &text) {
                pending.pop();
            } else if text.starts_with('-')
                && text.len() > 1
                && text != "-Xpreprocessor"
                && !listed(DROPPED, &text)
                && !DROPPED_PREFIXES.split(' ').any(|prefix| text.starts_with(prefix))
            {
                kept.push(flag);
            }
        }
        Ok(Flags(kept))
    }

    /// The flags for compiling a file of our own, which must not pull in annotated headers.
    pub fn without_forced_includes(&self) -> Vec<OsString> {
        let mut flags = self.0.iter();
        let mut kept = Vec::new();
        while let Some(flag) = flags.next() {
            match &*flag.to_string_lossy() {
                "-include" | "--include" | "-imacros" => drop(flags.next()),
                joined if joined.starts_with("-include") || joined.starts_with("--include=") => {}
                _ => kept.push(flag.clone()),
            }
        }
        kept
    }

    /// Whether the last of these flags is in `on`. `None` if none is given.
    pub fn switch(&self, on: &[&str], off: &[&str]) -> Option<bool> {
        let mut flags = self.0.iter().rev().filter_map(|flag| flag.to_str());
        flags.find(|flag| on.contains(flag) || off.contains(flag)).map(|flag| on.contains(&flag))
    }

    /// The largest alignment of a member under `-fpack-struct`.
    pub fn pack(&self) -> Option<u32> {
        let last = self.0.iter().rev().filter_map(|flag| flag.to_str()).find(|flag| flag.contains("pack-struct"))?;
        match last.strip_prefix("-fpack-struct")? {
            "" => Some(1),
            value => value.strip_prefix('=')?.parse().ok(),
        }
    }
}

fn response_file(path: &Path) -> Result<Vec<OsString>, String> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("cannot read response file {}: {error}", path.display()))?;
    let bytes: Vec<u8> = bytes.into_iter().filter(|&byte| byte != b'\r').collect();
    let words =
        shlex::bytes::split(&bytes).ok_or_else(|| format!("unclosed quote in response file {}", path.display()))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}
