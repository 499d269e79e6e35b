//! MISRA C's guidelines, and how far our checks decide each.
//!
//! To attach a check to a guideline, list the guideline in the check's row of `checks.rs`. Once a
//! proof of its checks shows compliance, add the guideline to [`DECIDED`].

use crate::checks::Check;
use crate::project::{self, Category, Config};
use crate::report::Obligation;

/// A line for each: number, category's initial, and topic in our own words.
const CATALOGUE: &str = include_str!("guidelines.txt");

/// The guidelines that cannot be broken where all their obligations hold.
const DECIDED: &[&str] = &[
    "2.1", "9.1", "13.1", "13.5", "14.1", "14.3", "17.2", "17.5", "17.8", "17.9", "17.11", "18.1", "18.2", "18.3",
    "18.6", "19.1", "21.13", "21.17", "21.18", "21.19", "22.2", "22.5",
];

pub struct Guideline<'a> {
    /// `18.1` or `Dir 4.1`.
    pub id: &'static str,
    pub topic: &'static str,
    pub original_category: Category,
    /// After the project's recategorisation.
    pub category: Category,
    pub checks: Vec<Check>,
    pub is_decided: bool,
    pub configured: Option<&'a project::Guideline>,
}

/// Every guideline, with what `surec.toml` says about it.
pub fn guidelines(config: &Config) -> Result<Vec<Guideline<'_>>, String> {
    let mut all: Vec<_> = CATALOGUE.lines().map(|line| parse(line).expect("the catalogue is well formed")).collect();
    for configured in &config.guidelines {
        let id = configured.id.trim_start_matches("Rule ");
        let refuse = |why: &str| format!("{}: guideline `{id}` {why}", project::CONFIG_FILE);
        let guideline = all.iter_mut().find(|each| each.id == id).ok_or_else(|| refuse("does not exist"))?;
        match configured.category.unwrap_or(guideline.category) {
            Category::Disapplied if guideline.original_category != Category::Advisory => {
                return Err(refuse("is not advisory, so it cannot be disapplied"));
            }
            Category::Disapplied if configured.reason.is_none() => {
                return Err(refuse("needs a reason to be disapplied"));
            }
            category @ Category::Disapplied => guideline.category = category,
            category if category < guideline.original_category => return Err(refuse("can only be made stricter")),
            category => guideline.category = category,
        }
        guideline.configured = Some(configured);
    }
    Ok(all)
}

fn parse(line: &'static str) -> Option<Guideline<'static>> {
    let number = line.find(|c: char| c.is_ascii_digit())?;
    let (id, rest) = line.split_at(number + line[number..].find(' ')?);
    let (category, topic) = match rest.trim_start().split_once(' ')? {
        ("M", topic) => (Category::Mandatory, topic),
        ("R", topic) => (Category::Required, topic),
        ("A", topic) => (Category::Advisory, topic),
        _ => return None,
    };
    let checks = Check::ALL.iter().copied().filter(|check| check.info().misra.contains(&id)).collect();
    let is_decided = DECIDED.contains(&id);
    Some(Guideline { id, topic, original_category: category, category, checks, is_decided, configured: None })
}

/// The library function at whose call the obligation would fail.
fn library_function(obligation: &Obligation) -> Option<&str> {
    let mut operations = [&obligation.operation, obligation.cause()].into_iter();
    let called = operations.find(|operation| operation.calls_library).and_then(|call| call.callee.as_ref());
    let name =
        called.or(obligation.origin.as_ref().filter(|origin| origin.in_library).map(|origin| &origin.function))?;
    Some(name.trim_start_matches("__builtin_"))
}

impl Guideline<'_> {
    pub fn name(&self) -> String {
        if self.id.starts_with("Dir") { self.id.to_owned() } else { format!("Rule {}", self.id) }
    }

    /// Whether a failure of the obligation would break this guideline. Where one check serves
    /// several guidelines, the operation tells which.
    pub fn concerns(&self, obligation: &Obligation) -> bool {
        let cause = obligation.cause();
        if !self.checks.contains(&cause.check) && !self.checks.contains(&obligation.operation.check) {
            // A library call that breaks its contract has undefined behaviour.
            return matches!(self.id, "1.3" | "Dir 4.1") && library_function(obligation).is_some();
        }
        let library = library_function(obligation);
        let named =
            |prefixes: &[&str]| library.is_some_and(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
        let condition = obligation.condition.as_deref().unwrap_or(&cause.text);
        let has_operator = |operators: &[char]| cause.text.replace("->", "").contains(operators);
        match self.id {
            "9.1" => !cause.is_missing_return(),
            "17.4" => cause.is_missing_return(),
            "18.2" => has_operator(&['-']) || !has_operator(&['<', '>']),
            "18.3" => has_operator(&['<', '>']) || !has_operator(&['-']),
            "18.6" => !named(&["free", "realloc"]),
            "19.1" => cause.check == Check::Overlap || (library.is_some() && condition.contains("disjoint")),
            "21.13" => named(&["is", "to"]),
            "21.17" => named(&["str"]),
            "21.18" => named(&["mem", "strn", "strxfrm"]),
            "22.2" => named(&["free", "realloc"]),
            "Dir 4.11" => library.is_some(),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_and_guidelines_name_each_other() {
        let config = Config::default();
        let all = guidelines(&config).unwrap();
        for id in Check::ALL.iter().flat_map(|check| check.info().misra).chain(DECIDED) {
            assert!(all.iter().any(|guideline| guideline.id == *id && !guideline.checks.is_empty()), "{id}");
        }
    }
}
