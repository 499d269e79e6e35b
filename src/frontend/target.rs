//! What the compiler's predefined macros and flags say about the target.

/// In bytes. `align` is the alignment as a struct member: 4 for `long long` on i386.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

/// A standard integer type, without its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

/// `char` and `_Bool` take one byte of 8 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub short: Layout,
    pub int: Layout,
    pub long: Layout,
    pub long_long: Layout,
    pub int128: Layout,
    pub float: Layout,
    pub double: Layout,
    pub long_double: Layout,
    pub pointer: Layout,
    /// Of `__builtin_va_list`.
    pub va_list: Layout,
    /// What `__attribute__((aligned))` asks for when it has no argument.
    pub biggest_align: u64,
    pub char_signed: bool,
    pub big_endian: bool,
    /// Unsigned.
    pub size_t: Rank,
    /// Signed.
    pub ptrdiff_t: Rank,
    pub wchar_t: Rank,
    pub wchar_signed: bool,
    /// Every enumeration takes the smallest type that holds it.
    pub short_enums: bool,
    /// `-fwrapv` or `-fno-strict-overflow`: signed `+`, `-` and `*` wrap.
    pub wrapv: bool,
    /// `-funsigned-bitfields`: a bit-field that is not declared `signed` is unsigned.
    pub unsigned_bitfields: bool,
    /// `-fsingle-precision-constant`: a floating constant with no suffix is a `float`.
    pub single_precision_constants: bool,
}

impl Target {
    pub fn integer(&self, rank: Rank) -> Layout {
        match rank {
            Rank::Char => Layout { size: 1, align: 1 },
            Rank::Short => self.short,
            Rank::Int => self.int,
            Rank::Long => self.long,
            Rank::LongLong => self.long_long,
            Rank::Int128 => self.int128,
        }
    }
}

/// x86-64 Linux. It stands in only where no file could be preprocessed, and in tests.
impl Default for Target {
    fn default() -> Self {
        let natural = |size| Layout { size, align: size };
        Target {
            short: natural(2),
            int: natural(4),
            long: natural(8),
            long_long: natural(8),
            int128: natural(16),
            float: natural(4),
            double: natural(8),
            long_double: natural(16),
            pointer: natural(8),
            va_list: Layout { size: 24, align: 8 },
            biggest_align: 16,
            char_signed: true,
            big_endian: false,
            size_t: Rank::Long,
            ptrdiff_t: Rank::Long,
            wchar_t: Rank::Int,
            wchar_signed: true,
            short_enums: false,
            wrapv: false,
            unsigned_bitfields: false,
            single_precision_constants: false,
        }
    }
}
