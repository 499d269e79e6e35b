//! Finds out the target.
//!
//! Predefined macros give all sizes but no alignments. Those of the common architectures are fixed by their ABIs;
//! for any other, the compiler is asked once.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::compiler::Compiler;
use super::flags::Flags;
use super::macros::Macros;
use super::{Layout, Rank, Target};

type Answer = Result<Vec<u64>, String>;

/// The answers of the compilers asked so far.
#[derive(Default)]
pub struct Probes(Mutex<FxHashMap<Compiler, Arc<OnceLock<Answer>>>>);

const PROBED_TYPES: [&str; 9] =
    ["short", "int", "long", "long long", "float", "double", "long double", "void *", "__builtin_va_list"];

impl Probes {
    pub fn target(&self, compiler: &Compiler, macros: &Macros) -> Result<Target, String> {
        let mut target = from_macros(macros, &compiler.flags)?;
        let known = known_abi(macros, &compiler.flags);
        let Target { short, int, long, long_long, float, double, long_double, pointer, va_list, .. } = &mut target;
        if let Some((largest_align, pointers_in_va_list)) = known {
            *va_list = Layout { size: pointer.size * pointers_in_va_list, align: pointer.align };
            for layout in [short, int, long, long_long, float, double, long_double, pointer, va_list] {
                layout.align = layout.align.min(largest_align);
            }
            return Ok(target);
        }
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(compiler.clone()).or_default().clone();
        let answer = cell.get_or_init(|| ask(compiler)).as_ref()?;
        let layouts = [short, int, long, long_long, float, double, long_double, pointer, va_list];
        for (layout, pair) in layouts.into_iter().zip(answer.chunks(2)) {
            *layout = Layout { size: pair[0], align: pair[1] };
        }
        target.short_enums = answer.last() == Some(&1);
        Ok(target)
    }
}

/// The largest alignment of a basic type in a struct, and the size of `va_list` in pointers.
fn known_abi(macros: &Macros, flags: &Flags) -> Option<(u64, u64)> {
    let defined = |name| macros.text(name, 0).is_some();
    let unusual = flags.switch(&["-malign-double", "-m128bit-long-double", "-mlong-double-128", "-miamcu"], &[]);
    if unusual.is_some() || !defined("__ELF__") {
        None
    } else if defined("__x86_64__") && defined("__LP64__") {
        Some((16, 3))
    } else if defined("__aarch64__") && defined("__LP64__") {
        Some((16, 4))
    } else if defined("__i386__") {
        Some((4, 1))
    } else if defined("__ARM_EABI__") {
        Some((8, 1))
    } else {
        defined("__riscv").then_some((16, 1))
    }
}

/// The size and alignment of each of [`PROBED_TYPES`], then the size of a small enumeration.
fn ask(compiler: &Compiler) -> Answer {
    let mut values: Vec<_> = PROBED_TYPES
        .iter()
        .flat_map(|ty| [format!("sizeof({ty})"), format!("sizeof(struct {{ char c; {ty} m; }}) - sizeof({ty})")])
        .collect();
    values.push("sizeof(enum { only })".into());
    let print = |value| format!("__asm__ volatile(\".ascii \\\"surec_value %0\\\"\" : : \"i\"((int)({value})));\n");
    let source = format!("void surec_probe(void) {{\n{}}}\n", values.iter().map(print).collect::<String>());
    let assembly = compiler.assemble(&source).map_err(|reason| format!("cannot find the target's layout: {reason}"))?;
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    let answer: Vec<u64> = assembly.split("surec_value ").skip(1).filter_map(number).collect();
    if answer.len() == values.len() {
        Ok(answer)
    } else {
        Err("cannot read the target's layout from the compiler".into())
    }
}

/// The target with every type aligned to its size.
fn from_macros(macros: &Macros, flags: &Flags) -> Result<Target, String> {
    let text = |name: &str| macros.text(name, 0);
    let missing =
        |name: &str| format!("the compiler does not define {name}; name a gcc or clang for the target with --cc");
    let number = |name: &str| text(name).and_then(|value| value.parse::<u64>().ok()).ok_or_else(|| missing(name));
    let layout = |name| number(name).map(|size| Layout { size, align: size.next_power_of_two() });
    let rank = |name| text(name).map(rank_of).ok_or_else(|| missing(name));
    if number("__CHAR_BIT__")? != 8 {
        return Err("targets whose `char` is not 8 bits wide are not supported".into());
    }
    let small_by_default = text("__ARM_SIZEOF_MINIMAL_ENUM") == Some("1");
    Ok(Target {
        short: layout("__SIZEOF_SHORT__")?,
        int: layout("__SIZEOF_INT__")?,
        long: layout("__SIZEOF_LONG__")?,
        long_long: layout("__SIZEOF_LONG_LONG__")?,
        int128: Layout { size: 16, align: number("__BIGGEST_ALIGNMENT__")?.min(16) },
        float: layout("__SIZEOF_FLOAT__")?,
        double: layout("__SIZEOF_DOUBLE__")?,
        long_double: layout("__SIZEOF_LONG_DOUBLE__")?,
        pointer: layout("__SIZEOF_POINTER__")?,
        va_list: layout("__SIZEOF_POINTER__")?,
        // `-mavx` raises the macro, but not what `aligned` means.
        biggest_align: number("__BIGGEST_ALIGNMENT__")?.min(16),
        char_signed: text("__CHAR_UNSIGNED__").is_none(),
        big_endian: text("__BYTE_ORDER__") == Some("__ORDER_BIG_ENDIAN__"),
        size_t: rank("__SIZE_TYPE__")?,
        ptrdiff_t: rank("__PTRDIFF_TYPE__")?,
        wchar_t: rank("__WCHAR_TYPE__")?,
        wchar_signed: text("__WCHAR_TYPE__").is_some_and(|ty| !ty.contains("unsigned")),
        short_enums: flags.switch(&["-fshort-enums"], &["-fno-short-enums"]).unwrap_or(small_by_default),
        wrapv: flags.switch(&["-fwrapv", "-fno-strict-overflow"], &["-fno-wrapv", "-fstrict-overflow", "-ftrapv"])
            == Some(true),
        // clang takes the flag and ignores it.
        single_precision_constants: text("__clang__").is_none()
            && flags.switch(&["-fsingle-precision-constant"], &["-fno-single-precision-constant"]) == Some(true),
        unsigned_bitfields: flags.switch(
            &["-funsigned-bitfields", "-fno-signed-bitfields"],
            &["-fsigned-bitfields", "-fno-unsigned-bitfields"],
        ) == Some(true),
    })
}

fn rank_of(ty: &str) -> Rank {
    match ty.matches("long").count() {
        0 if ty.contains("char") => Rank::Char,
        0 if ty.contains("short") => Rank::Short,
        0 => Rank::Int,
        1 => Rank::Long,
        _ => Rank::LongLong,
    }
}
