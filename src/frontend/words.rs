//! The reserved words of the C dialects, by the part that they play in a declaration.

use super::lexer::Kind;
use super::token::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// A storage class or function specifier, in its standard spelling.
    Storage(&'static str),
    /// In its standard spelling, which is empty if it has no meaning here.
    Qualifier(&'static str),
    /// A basic type specifier, as lang-c is to read it.
    Type(&'static str),
    /// `struct`, `union` or `enum`.
    Tag,
    TypeOf,
    AlignAs,
    /// `__attribute__` or `__declspec`.
    Attribute,
    /// `array`, `null`, `out` or `spec`.
    EcvQualifier,
    /// `pre` and the other keywords that start a clause.
    Clause,
    Asm,
    /// Starts or continues a statement.
    Statement,
}

pub fn word(text: &str) -> Option<Word> {
    use Word::*;
    Some(match text {
        "typedef" => Storage("typedef"),
        "extern" => Storage("extern"),
        "static" => Storage("static"),
        "auto" => Storage("auto"),
        "register" => Storage("register"),
        "_Thread_local" | "__thread" => Storage("_Thread_local"),
        "inline" | "__inline" | "__inline__" | "__forceinline" => Storage("inline"),
        "_Noreturn" => Storage("_Noreturn"),
        "const" | "__const" | "__const__" => Qualifier("const"),
        "volatile" | "__volatile" | "__volatile__" => Qualifier("volatile"),
        "restrict" | "__restrict" | "__restrict__" | "_ecv_restrict" => Qualifier("restrict"),
        "_Atomic" => Qualifier("_Atomic"),
        "__extension__" | "_Nonnull" | "_Nullable" | "_Null_unspecified" | "_ecv_interrupt" => Qualifier(""),
        "void" => Type("void"),
        "char" => Type("char"),
        "short" => Type("short"),
        "int" => Type("int"),
        "long" => Type("long"),
        "float" => Type("float"),
        "double" => Type("double"),
        "signed" | "__signed" | "__signed__" => Type("signed"),
        "unsigned" => Type("unsigned"),
        "_Bool" | "_ecv_bool" => Type("_Bool"),
        "_Complex" | "__complex" | "__complex__" => Type("_Complex"),
        "__int128" => Type("long long long"),
        "__auto_type" => Type("__auto_type"),
        "__builtin_va_list" => Type("__builtin_va_list"),
        "_ecv_integer" => Type("_ecv_integer"),
        "struct" | "union" | "enum" => Tag,
        "typeof" | "__typeof" | "__typeof__" | "typeof_unqual" | "__typeof_unqual" | "__typeof_unqual__" => TypeOf,
        "_Alignas" => AlignAs,
        "__attribute__" | "__attribute" | "__declspec" => Attribute,
        "_ecv_array" | "_ecv_null" | "_ecv_out" | "_ecv_spec" => EcvQualifier,
        "_ecv_pre" | "_ecv_post" | "_ecv_returns" | "_ecv_writes" | "_ecv_decrease" | "_ecv_assume" | "_ecv_keep"
        | "_ecv_relate" | "_ecv_invariant" | "_ecv_change" => Clause,
        "asm" | "__asm" | "__asm__" => Asm,
        "if" | "else" | "switch" | "case" | "while" | "do" | "for" | "goto" | "break" | "continue" | "return" => {
            Statement
        }
        _ => return None,
    })
}

/// A word that only some compilers or standards reserve, so that a program may declare it.
pub fn optional_word(text: &str) -> Option<Word> {
    use Word::*;
    Some(match text {
        "bool" | "__bit" => Type("_Bool"),
        "__int128_t" => Type("long long long"),
        "__uint128_t" => Type("unsigned long long long"),
        "__int64" => Type("long long"),
        "_Float16" | "__fp16" | "__bf16" => Type("_Float16"),
        "_Float32" => Type("float"),
        "_Float64" | "_Float32x" => Type("double"),
        "_Float64x" | "__float80" | "__ibm128" => Type("long double"),
        "_Float128" | "__float128" => Type("_Float128"),
        "_Decimal32" => Type("_Decimal32"),
        "_Decimal64" => Type("_Decimal64"),
        "_Decimal128" => Type("_Decimal128"),
        "__sfr" => Type("volatile unsigned char"),
        "__sbit" => Type("volatile _Bool"),
        "thread_local" => Storage("_Thread_local"),
        "constexpr" => Qualifier("const"),
        "alignas" => AlignAs,
        _ => return None,
    })
}

/// The attribute that a vendor's keyword stands for, which is empty if it has no meaning here.
pub fn vendor_attribute(text: &str) -> Option<&'static str> {
    Some(match text.strip_prefix("__")? {
        "interrupt" | "irq" | "fiq" => "interrupt",
        "no_init" | "persistent" => "noinit",
        "weak" => "weak",
        "packed" => "packed",
        "noreturn" => "noreturn",
        "root" => "used",
        "naked" => "naked",
        "at" => super::syntax::attribute::AT,
        "flash" | "flash1" | "flash2" | "flash3" | "flash4" | "flash5" | "farflash" | "hugeflash" | "memx"
        | "eeprom" | "far" | "near" | "huge" | "tiny" | "io" | "code" | "data" | "xdata" | "idata" | "pdata"
        | "data16" | "data20" | "ramfunc" | "monitor" | "task" | "nested" | "intrinsic" | "reentrant" | "critical"
        | "banked" | "using" | "arm" | "thumb" | "cdecl" | "stdcall" | "fastcall" | "seg_fs" | "seg_gs" => "",
        _ => return None,
    })
}

/// A name that a program can declare.
pub fn is_identifier(token: &Token) -> bool {
    token.kind == Kind::Name && word(token.text).is_none() && token.text != "_ecv_ghost"
}
