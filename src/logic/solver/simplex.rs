//! The general simplex method over integer rows.
//!
//! Bounds are integers and so is every non-basic value, so that only a basic variable can be a
//! fraction, and its row holds the numerator.

use super::{GaveUp, Literal};
use num_integer::Integer;
use smallvec::SmallVec;

pub type Column = usize;
/// Literals that cannot all hold.
pub type Conflict = SmallVec<[Literal; 8]>;

#[derive(Clone, Copy)]
struct Limit {
    value: i128,
    reason: Literal,
}

#[derive(Default)]
struct Variable {
    /// Lower, then upper.
    limits: [Option<Limit>; 2],
    /// Meaningful while it is not basic.
    value: i128,
    row: Option<usize>,
    /// The rows whose right side has it.
    uses: SmallVec<[usize; 4]>,
}

/// `scale * basic == sum of entries`, which now comes to `total`.
#[derive(Default)]
struct Row {
    basic: Column,
    scale: i128,
    entries: Vec<(Column, i128)>,
    total: i128,
}

impl Row {
    fn factor(&self, column: Column) -> i128 {
        self.entries.binary_search_by_key(&column, |entry| entry.0).map_or(0, |at| self.entries[at].1)
    }
}

/// The basic variables that may break a limit, a bit for each.
#[derive(Default)]
struct Suspects {
    words: Vec<u64>,
    /// No word before this has a bit.
    first: usize,
}

impl Suspects {
    fn insert(&mut self, column: Column) {
        if self.words.len() <= column / 64 {
            self.words.resize(column / 64 + 1, 0);
        }
        self.words[column / 64] |= 1 << (column % 64);
        self.first = self.first.min(column / 64);
    }

    fn pop_first(&mut self) -> Option<Column> {
        while *self.words.get(self.first)? == 0 {
            self.first += 1;
        }
        let word = &mut self.words[self.first];
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(self.first * 64 + bit)
    }
}

#[derive(Default)]
pub struct Simplex {
    variables: Vec<Variable>,
    rows: Vec<Row>,
    suspects: Suspects,
    /// Room for the next row that is rewritten.
    spare: Vec<(Column, i128)>,
    undo: Vec<(Column, bool, Option<Limit>)>,
    pub steps: u64,
}

fn times(a: i128, b: i128) -> Result<i128, GaveUp> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Ok(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b).filter(|&product| product != i128::MIN).ok_or(GaveUp),
    }
}

fn plus(a: i128, b: i128) -> Result<i128, GaveUp> {
    a.checked_add(b).filter(|&sum| sum != i128::MIN).ok_or(GaveUp)
}

impl Simplex {
    pub fn variable(&mut self, value: i128) -> Column {
        self.variables.push(Variable { value, ..Variable::default() });
        self.variables.len() - 1
    }

    /// A new variable that equals the sum.
    pub fn define(&mut self, sum: &[(Column, i128)]) -> Result<Column, GaveUp> {
        let (basic, index) = (self.variable(0), self.rows.len());
        let mut entries = sum.to_vec();
        entries.sort_unstable();
        entries.iter().for_each(|entry| self.variables[entry.0].uses.push(index));
        self.rows.push(Row { basic, scale: 1, entries, total: 0 });
        self.variables[basic].row = Some(index);
        for &(column, _) in sum {
            if let Some(source) = self.variables[column].row {
                self.substitute(index, source)?;
            }
        }
        self.retotal(index)?;
        Ok(basic)
    }

    /// The value rounded down.
    pub fn value(&self, column: Column) -> i128 {
        match self.variables[column].row.map(|row| &self.rows[row]) {
            None => self.variables[column].value,
            Some(row) if row.scale == 1 => row.total,
            Some(row) => row.total.div_euclid(row.scale),
        }
    }

    pub fn checkpoint(&self) -> usize {
        self.undo.len()
    }

    pub fn restore(&mut self, checkpoint: usize) {
        for (column, upper, limit) in self.undo.drain(checkpoint..).rev() {
            self.variables[column].limits[usize::from(upper)] = limit;
        }
    }

    pub fn bound(
        &mut self,
        column: Column,
        upper: bool,
        value: i128,
        reason: Literal,
    ) -> Result<Option<Conflict>, GaveUp> {
        let beyond = |a: i128, b: i128| if upper { a > b } else { a < b };
        let variable = &mut self.variables[column];
        let old = variable.limits[usize::from(upper)];
        if old.is_some_and(|old| !beyond(old.value, value)) {
            return Ok(None);
        }
        if let Some(other) = variable.limits[usize::from(!upper)].filter(|other| beyond(other.value, value)) {
            return Ok(Some(Conflict::from_slice(&[other.reason, reason])));
        }
        variable.limits[usize::from(upper)] = Some(Limit { value, reason });
        self.undo.push((column, upper, old));
        if variable.row.is_some() {
            self.suspects.insert(column);
        } else if beyond(variable.value, value) {
            self.assign(column, value)?;
        }
        Ok(None)
    }

    fn assign(&mut self, column: Column, value: i128) -> Result<(), GaveUp> {
        let change = plus(value, -self.variables[column].value)?;
        self.variables[column].value = value;
        self.steps += self.variables[column].uses.len() as u64;
        for &index in &self.variables[column].uses {
            let row = &mut self.rows[index];
            row.total = plus(row.total, times(row.factor(column), change)?)?;
            if self.variables[row.basic].limits.iter().any(Option::is_some) {
                self.suspects.insert(row.basic);
            }
        }
        Ok(())
    }

    fn retotal(&mut self, index: usize) -> Result<(), GaveUp> {
        let row = &mut self.rows[index];
        row.total = row
            .entries
            .iter()
            .try_fold(0, |sum, &(column, factor)| plus(sum, times(factor, self.variables[column].value)?))?;
        self.suspects.insert(row.basic);
        Ok(())
    }

    /// The limit of the basic variable that the row breaks if it comes to `total`, and whether it is the upper.
    fn broken(&self, row: &Row, total: i128) -> Result<Option<(Limit, bool)>, GaveUp> {
        let [lower, upper] = self.variables[row.basic].limits;
        Ok(match (lower, upper) {
            (Some(lower), _) if total < times(lower.value, row.scale)? => Some((lower, false)),
            (_, Some(upper)) if total > times(upper.value, row.scale)? => Some((upper, true)),
            _ => None,
        })
    }

    /// Finds rational values within all bounds.
    pub fn check(&mut self, budget: u64) -> Result<Option<Conflict>, GaveUp> {
        const HEURISTIC_PIVOTS: u32 = 60;
        let mut pivots = 0;
        while let Some(basic) = self.suspects.pop_first() {
            let Some(index) = self.variables[basic].row else { continue };
            let row = &self.rows[index];
            let Some((limit, too_high)) = self.broken(row, row.total)? else { continue };
            let blocking = |&(column, factor): &(Column, i128)| {
                let variable = &self.variables[column];
                variable.limits[usize::from((factor > 0) != too_high)].filter(|limit| limit.value == variable.value)
            };
            let mut free = row.entries.iter().filter(|entry| blocking(entry).is_none());
            // Taking the first is Bland's rule, which cannot cycle.
            let entering = if pivots < HEURISTIC_PIVOTS {
                free.min_by_key(|&&(column, factor)| (factor.abs() != 1, self.variables[column].uses.len()))
            } else {
                free.next()
            };
            let Some(&(entering, _)) = entering else {
                self.suspects.insert(basic);
                return Ok(Some(
                    row.entries.iter().filter_map(blocking).chain([limit]).map(|limit| limit.reason).collect(),
                ));
            };
            pivots += 1;
            self.pivot(index, entering, limit.value)?;
            if self.steps > budget {
                return Err(GaveUp);
            }
        }
        Ok(None)
    }

    fn pivot(&mut self, index: usize, entering: Column, leaving_value: i128) -> Result<(), GaveUp> {
        let row = &mut self.rows[index];
        let (leaving, factor) = (row.basic, row.factor(entering));
        row.entries.retain(|entry| entry.0 != entering);
        let at = row.entries.partition_point(|entry| entry.0 < leaving);
        row.entries.insert(at, (leaving, -row.scale));
        if factor > 0 {
            row.entries.iter_mut().for_each(|entry| entry.1 = -entry.1);
        }
        (row.basic, row.scale) = (entering, factor.abs());
        let left = &mut self.variables[leaving];
        (left.row, left.value) = (None, leaving_value);
        left.uses.push(index);
        self.variables[entering].row = Some(index);
        self.retotal(index)?;
        for user in std::mem::take(&mut self.variables[entering].uses) {
            if user != index {
                self.substitute(user, index)?;
                self.retotal(user)?;
            }
        }
        Ok(())
    }

    /// Replaces the basic variable of `source` in `target` by its row.
    fn substitute(&mut self, target: usize, source: usize) -> Result<(), GaveUp> {
        let old = std::mem::take(&mut self.rows[target]);
        let source = &self.rows[source];
        let (factor, scale) = (old.factor(source.basic), source.scale);
        let mut entries = std::mem::take(&mut self.spare);
        entries.clear();
        let (mut own, mut theirs) = (&old.entries[..], &source.entries[..]);
        loop {
            let (column, before, added);
            (column, before, added, own, theirs) = match (own, theirs) {
                ([], []) => break,
                ([a, own @ ..], [b, theirs @ ..]) if a.0 == b.0 => (a.0, a.1, b.1, own, theirs),
                ([a, own @ ..], _) if theirs.first().is_none_or(|b| a.0 < b.0) => (a.0, a.1, 0, own, theirs),
                _ => (theirs[0].0, 0, theirs[0].1, own, &theirs[1..]),
            };
            let after = if column == source.basic { 0 } else { plus(times(before, scale)?, times(added, factor)?)? };
            if after != 0 {
                entries.push((column, after));
                if before == 0 {
                    self.variables[column].uses.push(target);
                }
            } else if let Some(at) = self.variables[column].uses.iter().position(|&user| user == target) {
                self.variables[column].uses.swap_remove(at);
            }
        }
        let mut scale = times(old.scale, scale)?;
        if scale != 1 {
            let common = entries.iter().fold(scale, |gcd, entry| if gcd == 1 { 1 } else { gcd.gcd(&entry.1) });
            if common != 1 {
                entries.iter_mut().for_each(|entry| entry.1 /= common);
                scale /= common;
            }
        }
        self.steps += entries.len() as u64 + 2;
        self.rows[target] = Row { basic: old.basic, scale, entries, total: 0 };
        self.spare = old.entries;
        Ok(())
    }

    /// Moves values towards integers. Gives a variable that is still a fraction, or a conflict.
    pub fn fractional(&mut self, turn: usize) -> Result<Result<Option<Column>, Conflict>, GaveUp> {
        let mut open = Vec::new();
        self.steps += self.rows.len() as u64 / 8;
        for index in 0..self.rows.len() {
            let row = &self.rows[index];
            if row.scale != 1 && row.total % row.scale != 0 {
                if let Some(conflict) = self.indivisible(row)? {
                    return Ok(Err(conflict));
                }
                if !self.patch(index)? {
                    open.push(index);
                }
            }
        }
        open.retain(|&index| self.rows[index].total % self.rows[index].scale != 0);
        // A variable with few values is settled soonest; taking turns keeps the others from starving.
        let width = |column: Column| match self.variables[column].limits {
            [Some(lower), Some(upper)] => upper.value.saturating_sub(lower.value),
            _ => i128::MAX,
        };
        let mut columns = open.iter().map(|&index| self.rows[index].basic);
        Ok(Ok(if turn % 3 == 2 && !open.is_empty() {
            columns.nth(turn / 3 % open.len())
        } else {
            columns.min_by_key(|&column| width(column))
        }))
    }

    /// A new variable for what makes `column` a fraction: its row less all whole multiples. Splitting on that
    /// settles questions of divisibility, where splitting on `column` would count up for ever.
    pub fn fractional_part(&mut self, column: Column) -> Result<Column, GaveUp> {
        let Some(row) = self.variables[column].row.map(|row| &self.rows[row]) else { return Ok(column) };
        let whole = |&(other, factor): &(Column, i128)| (other, -(factor / row.scale));
        let sum: Vec<_> = row.entries.iter().map(whole).filter(|entry| entry.1 != 0).chain([(column, 1)]).collect();
        if sum.len() == 1 { Ok(column) } else { self.define(&sum) }
    }

    /// Whether the row's narrowly bounded part can be no multiple of what divides all the rest.
    fn indivisible(&self, row: &Row) -> Result<Option<Conflict>, GaveUp> {
        let all = || row.entries.iter().copied().chain([(row.basic, -row.scale)]);
        let least = all().filter(|&(column, _)| !self.is_fixed(column)).map(|entry| entry.1.abs()).min();
        for narrow_factor in [None, least] {
            let (mut low, mut high, mut divisor, mut reasons) = (0, 0, 0i128, Conflict::new());
            for (column, factor) in all() {
                match self.variables[column].limits {
                    [Some(lower), Some(upper)] if lower.value == upper.value || Some(factor.abs()) == narrow_factor => {
                        let (a, b) = (times(factor, lower.value)?, times(factor, upper.value)?);
                        (low, high) = (plus(low, a.min(b))?, plus(high, a.max(b))?);
                        reasons.extend([lower.reason, upper.reason]);
                    }
                    _ => divisor = divisor.gcd(&factor),
                }
            }
            if divisor > 1 && Integer::div_ceil(&low, &divisor) > high.div_euclid(divisor) {
                return Ok(Some(reasons));
            }
        }
        Ok(None)
    }

    fn is_fixed(&self, column: Column) -> bool {
        matches!(self.variables[column].limits, [Some(lower), Some(upper)] if lower.value == upper.value)
    }

    /// Tries to make the row whole by moving one variable, without spoiling another row.
    fn patch(&mut self, index: usize) -> Result<bool, GaveUp> {
        let Row { scale, total, .. } = self.rows[index];
        for (column, factor) in self.rows[index].entries.clone() {
            let bezout = factor.rem_euclid(scale).extended_gcd(&scale);
            if self.is_fixed(column) || total % bezout.gcd != 0 {
                continue;
            }
            let period = scale / bezout.gcd;
            let up = times((-total / bezout.gcd).rem_euclid(period), bezout.x)?.rem_euclid(period);
            for change in [up, up - period] {
                if self.may_move(column, change)? {
                    self.assign(column, self.variables[column].value + change)?;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn may_move(&self, column: Column, change: i128) -> Result<bool, GaveUp> {
        let variable = &self.variables[column];
        let value = plus(variable.value, change)?;
        let [lower, upper] = variable.limits;
        if lower.is_some_and(|lower| value < lower.value) || upper.is_some_and(|upper| value > upper.value) {
            return Ok(false);
        }
        for row in variable.uses.iter().map(|&index| &self.rows[index]) {
            let total = plus(row.total, times(row.factor(column), change)?)?;
            if self.broken(row, total)?.is_some() || (row.total % row.scale == 0 && total % row.scale != 0) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
