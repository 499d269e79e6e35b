//! A table of plain text, and its CSV and Markdown forms.

use crate::text::printable;

pub struct Table {
    /// The name of its file and of its anchor.
    pub slug: &'static str,
    pub title: &'static str,
    pub introduction: &'static str,
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let written = writer.write_record(self.columns).and_then(|()| {
            self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(|cell| spreadsheet_text(cell))))
        });
        written.expect("each row has a cell for each column");
        writer.into_inner().expect("writing to memory succeeds")
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("\n## {}\n\n{}\n\n", self.title, self.introduction);
        if self.rows.is_empty() {
            return text + "None.\n";
        }
        text += &format!("| {} |\n|{}\n", self.columns.join(" | "), " --- |".repeat(self.columns.len()));
        for row in &self.rows {
            text += &format!("| {} |\n", row.iter().map(|cell| markdown_text(cell)).collect::<Vec<_>>().join(" | "));
        }
        text
    }
}

/// A spreadsheet would run a cell that starts like a formula.
fn spreadsheet_text(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(cell))
}

pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        if "\\`*_[]<>|&~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
