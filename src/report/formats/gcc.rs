//! Lines that editors and build logs read as a compiler's.

use super::{Level, remarks};
use crate::report::{Place, Report};
use crate::text::printable;
use std::io::{self, Write};

pub fn render(report: &Report, out: &mut impl Write) -> io::Result<()> {
    for finding in report.findings() {
        let place = &finding.operation.place;
        let text = format!("{} [{}]", finding.full_message(), finding.operation.check.name());
        line(out, place, Level::of(finding).name(), &text)?;
        for (step, words) in finding.trail().iter().filter(|(step, _)| step.place != *place) {
            line(out, &step.place, "note", words)?;
        }
    }
    remarks(report).try_for_each(|(level, remark)| line(out, &remark.place, level.name(), &remark.message))
}

pub fn line(out: &mut impl Write, place: &Place, level: &str, text: &str) -> io::Result<()> {
    let (file, text) = (printable(&place.file), printable(text));
    writeln!(out, "{file}:{}:{}: {level}: {text}", place.line.max(1), place.column.max(1))
}
