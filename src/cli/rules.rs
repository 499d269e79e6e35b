//! `surec rules`, and the reference page, both made from the table of checks.

use super::output::print;
use super::{Outcome, Status};
use crate::checks::{Check, CheckInfo, Duty, WhenOff};

pub fn rules(name: Option<Check>, markdown: bool) -> Outcome {
    let text = match name {
        Some(check) => details(check.info()),
        None if markdown => reference(),
        None => list(),
    };
    print(text.as_bytes()).map(|()| Status::Clean)
}

fn infos() -> impl Iterator<Item = &'static CheckInfo> {
    Check::ALL.iter().map(|check| check.info())
}

fn default_state(info: &CheckInfo) -> &'static str {
    if info.on_by_default { "on" } else { "off" }
}

const FACTS: [&str; 6] = ["Default", "Can become a precondition", "When off or allowed", "MISRA C", "CERT C", "CWE"];

fn facts(info: &CheckInfo) -> [String; FACTS.len()] {
    [
        default_state(info).to_owned(),
        if info.duty == Duty::Caller { "yes" } else { "no" }.to_owned(),
        if info.when_off == WhenOff::Assumed { "assumed" } else { "ignored" }.to_owned(),
        info.misra.join(", "),
        info.cert.iter().map(|id| format!("{id}-C")).collect::<Vec<_>>().join(", "),
        info.cwe.iter().map(u16::to_string).collect::<Vec<_>>().join(", "),
    ]
}

fn list() -> String {
    let width = infos().map(|info| info.name.len()).max().unwrap_or(0);
    infos().map(|info| format!("{:width$}  {:3}  {}\n", info.name, default_state(info), info.help)).collect()
}

fn details(info: &CheckInfo) -> String {
    let known = FACTS.iter().zip(facts(info)).filter(|(_, value)| !value.is_empty());
    known
        .fold(format!("{}: {}\n\n", info.name, info.help), |text, (label, value)| text + &format!("{label}: {value}\n"))
}

fn reference() -> String {
    let rows: String =
        infos().map(|info| format!("| `{}` | {} | {} |\n", info.name, info.help, facts(info).join(" | "))).collect();
    format!(
        "# Checks\n\n\
         <!-- `make docs` writes this page from src/checks.rs. -->\n\n\
         `--enable`, `--disable` and `--only` choose checks, and `surec rules NAME` describes one.\n\
         Where a check is off or allowed, the analysis goes on as if it held (*assumed*), or with what C gives (*ignored*).\n\n\
         | Check | What must hold | {} |\n|{}\n{rows}",
        FACTS.join(" | "),
        " --- |".repeat(2 + FACTS.len())
    )
}
