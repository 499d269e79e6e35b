//! The one table of checks, from which options, reports and docs are made.

use crate::text::unknown_name;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::str::FromStr;

/// What becomes of an obligation whose check is off, or that a comment allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenOff {
    /// Analysis goes on as if it held.
    Assumed,
    /// Analysis goes on with the value that C gives.
    Ignored,
}

/// Who answers for an obligation that does not hold on every input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// It may become part of an inferred precondition.
    Caller,
    /// It never does.
    Author,
}

#[derive(Debug)]
pub struct CheckInfo {
    pub name: &'static str,
    pub on_by_default: bool,
    pub when_off: WhenOff,
    pub duty: Duty,
    /// What must hold, as a sentence.
    pub help: &'static str,
    pub misra: &'static [&'static str],
    pub cert: &'static [&'static str],
    pub cwe: &'static [u16],
}

macro_rules! checks {
    ($($id:ident $name:literal $on:literal $off:ident $duty:ident $misra:tt $cert:tt $cwe:tt $help:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Check { $($id),* }

        impl Check {
            pub const ALL: &[Check] = &[$(Check::$id),*];

            pub fn info(self) -> &'static CheckInfo {
                match self {
                    $(Check::$id => &CheckInfo {
                        name: $name,
                        on_by_default: $on,
                        when_off: WhenOff::$off,
                        duty: Duty::$duty,
                        help: $help,
                        misra: &$misra,
                        cert: &$cert,
                        cwe: &$cwe,
                    }),*
                }
            }
        }
    };
}

checks! {
    Bounds "bounds" true Assumed Caller ["1.3", "Dir 4.1", "18.1"] ["ARR30"] [119, 125, 787]
        "An index, access or computed pointer stays in its array."
    Null "null" true Assumed Caller ["1.3", "Dir 4.1"] ["EXP34"] [476]
        "A dereferenced pointer is not null, and null does not flow into a non-null pointer."
    UnsignedSub "unsigned-sub" true Ignored Caller ["Dir 4.1"] ["INT30"] [191]
        "An unsigned subtraction does not go below zero."
    Overflow "overflow" true Assumed Caller ["1.3", "Dir 4.1"] ["INT32"] [190, 191]
        "Signed arithmetic fits its type."
    DivZero "div-zero" true Assumed Caller ["1.3", "Dir 4.1"] ["INT33"] [369]
        "An integer divisor is not zero."
    Shift "shift" true Assumed Caller ["1.3", "Dir 4.1", "12.2"] ["INT34", "INT32"] [1335]
        "A shift count is in range, and a signed left shift is of a non-negative value and fits."
    FloatCast "float-cast" true Assumed Caller ["1.3", "Dir 4.1"] ["FLP34"] [681]
        "A floating value converted to an integer fits."
    Uninit "uninit" true Ignored Caller ["9.1", "17.4"] ["EXP33", "MSC37"] [457, 908]
        "A value is written before it is read."
    Lifetime "lifetime" true Assumed Caller ["1.3", "Dir 4.1", "18.6", "22.2"] ["MEM30", "MEM34", "DCL30"] [416, 590, 415, 562]
        "Memory is not used after `free` or the end of its scope, and only a live heap block is freed."
    PointerPair "pointer-pair" true Assumed Caller ["18.2", "18.3"] ["ARR36"] [469]
        "Subtracted or ordered pointers point into one array."
    ReadOnly "read-only" true Assumed Caller ["1.3", "Dir 4.1"] ["STR30", "EXP40"] [758]
        "No string literal or `const` object is written."
    Assertion "assertion" true Assumed Caller ["Dir 4.1"] [] [617]
        "An assertion holds."
    Precondition "precondition" true Assumed Caller ["Dir 4.11", "19.1", "21.13", "21.17", "21.18"] ["ARR38", "STR31", "STR32", "STR37"] []
        "A call meets its callee's declared or inferred precondition."
    Postcondition "postcondition" true Assumed Author [] [] []
        "`post` and `returns` hold at every return."
    Frame "frame" true Ignored Author [] [] []
        "Only what `writes` allows is written."
    Invariant "invariant" true Assumed Author [] [] []
        "`keep` holds on entry to its loop and after every iteration."
    Variant "variant" true Ignored Author [] [] [835, 674]
        "`decrease` goes down and is bounded."
    Relation "relation" true Assumed Author [] [] []
        "`relate` holds across every iteration."
    Constraint "constraint" true Assumed Caller [] [] []
        "A type's `invariant` holds of every value given to it."
    Termination "termination" true Ignored Caller [] [] [835, 674]
        "A loop or recursion with no `decrease` ends."
    SuspectContract "suspect-contract" true Ignored Author [] [] []
        "A function that outside code may call needs no more than its signature and its own tests suggest."
    ContractDrift "contract-drift" true Ignored Author [] [] []
        "An inferred precondition that some caller may not meet is no stronger than the baseline records."
    Unsupported "unsupported" true Ignored Author [] [] []
        "The code uses only what surec models."
    Budget "budget" true Ignored Author [] [] []
        "The verifier's budget for a function is enough to try each of its obligations."
    UnsignedWrap "unsigned-wrap" false Ignored Caller ["Dir 4.1"] ["INT30"] [190]
        "Unsigned `+` and `*` do not wrap."
    Conversion "conversion" false Ignored Caller [] ["INT31"] [197, 681]
        "An implicit integer conversion keeps the value."
    Unreachable "unreachable" false Ignored Author ["2.1"] [] []
        "Some run reaches each statement."
    ConstPointee "const-pointee" false Ignored Author ["8.13"] [] []
        "A pointer variable that is only read through points to `const`."
    ShiftWidth "shift-width" false Ignored Author ["12.2"] [] []
        "A shift count is below the width that the operand has before promotion."
    InitialiserEffect "initialiser-effect" false Ignored Author ["13.1"] [] []
        "An item of an initialiser list has no side effect."
    OperandEffect "operand-effect" false Ignored Author ["13.5"] [] []
        "An operand that a logical operator may skip has no side effect."
    FloatCounter "float-counter" false Ignored Author ["14.1"] [] []
        "No loop counts with a floating variable."
    ForLoop "for-loop" false Ignored Author ["14.2"] [] []
        "The clauses of a `for` loop set, test and step one counter, which its body leaves alone."
    FixedCondition "fixed-condition" false Ignored Author ["14.3"] [] []
        "A condition goes more than one way, apart from `while (1)` and `do ... while (0)`."
    Recursion "recursion" false Ignored Author ["17.2"] [] []
        "No call leads back to its caller."
    ArrayArgument "array-argument" false Ignored Author ["17.5"] [] []
        "An argument has as many elements as its array parameter declares."
    ParameterWrite "parameter-write" false Ignored Author ["17.8"] [] []
        "A function leaves its parameters unchanged."
    Noreturn "noreturn" false Ignored Author ["17.9"] [] []
        "A `_Noreturn` function never comes back."
    MissingNoreturn "missing-noreturn" false Ignored Author ["17.11"] [] []
        "A function that never comes back is marked `_Noreturn`."
    EscapingLocal "escaping-local" false Ignored Author ["18.6"] [] []
        "A local's address is not stored where it outlives the local."
    Overlap "overlap" false Ignored Author ["19.1"] [] []
        "The two sides of an assignment do not overlap, unless they are the same object."
    LibraryStorage "library-storage" false Ignored Author ["21.19"] [] []
        "What `getenv`, `localeconv`, `setlocale` and `strerror` return is treated as `const`."
    FileContents "file-contents" false Ignored Author ["22.5"] [] []
        "Nothing looks inside a `FILE`."
}

impl Check {
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether it only looks on: the other verdicts never take it to hold.
    pub fn is_probe(self) -> bool {
        matches!(self, Check::ShiftWidth | Check::ArrayArgument | Check::Noreturn | Check::Overlap)
    }

    /// Whether it is decided with no proof, from the code's text or from runs.
    pub fn needs_no_prover(self) -> bool {
        use Check::*;
        matches!(self, Unreachable | FixedCondition | MissingNoreturn | ConstPointee | Recursion | ParameterWrite)
            || matches!(self, InitialiserEffect | OperandEffect | FloatCounter | ForLoop)
            || matches!(self, EscapingLocal | LibraryStorage | FileContents)
    }

    pub fn named(name: &str) -> Option<Check> {
        Check::ALL.iter().copied().find(|check| check.name() == name)
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Check {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Check, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl FromStr for Check {
    type Err = String;

    fn from_str(name: &str) -> Result<Check, String> {
        Check::named(name).ok_or_else(|| unknown_name("check", name, Check::ALL.iter().map(|check| check.name())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CheckSet(u64);

impl CheckSet {
    pub const EMPTY: CheckSet = CheckSet(0);

    pub fn contains(self, check: Check) -> bool {
        self.0 >> check as u32 & 1 != 0
    }

    pub fn insert(&mut self, check: Check) {
        self.0 |= 1 << check as u32;
    }

    pub fn remove(&mut self, check: Check) {
        self.0 &= !(1 << check as u32);
    }
}

impl Default for CheckSet {
    fn default() -> CheckSet {
        Check::ALL.iter().copied().filter(|check| check.info().on_by_default).collect()
    }
}

impl FromIterator<Check> for CheckSet {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> CheckSet {
        let mut set = CheckSet::EMPTY;
        checks.into_iter().for_each(|check| set.insert(check));
        set
    }
}

/// What `--enable` and its like take: a check's name, or `misra` for the checks of MISRA's rules.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct CheckGroup(pub Vec<Check>);

impl CheckGroup {
    pub fn misra() -> CheckGroup {
        let serves_a_rule = |check: &Check| check.info().misra.iter().any(|id| !id.starts_with("Dir"));
        CheckGroup(Check::ALL.iter().copied().filter(serves_a_rule).collect())
    }
}

impl FromStr for CheckGroup {
    type Err = String;

    fn from_str(name: &str) -> Result<CheckGroup, String> {
        match name {
            "misra" => Ok(CheckGroup::misra()),
            _ => Ok(CheckGroup(vec![name.parse()?])),
        }
    }
}

impl TryFrom<String> for CheckGroup {
    type Error = String;

    fn try_from(name: String) -> Result<CheckGroup, String> {
        name.parse()
    }
}
