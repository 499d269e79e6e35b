//! From offsets in the text that lang-c parsed back to the user's files.

#[derive(Debug, Default)]
pub struct SourceMap;

impl SourceMap {
    pub fn loc(&self, _span: lang_c::span::Span) -> crate::source::Loc {
        Default::default()
    }
    pub fn end_loc(&self, _span: lang_c::span::Span) -> crate::source::Loc {
        Default::default()
    }
    pub fn text(&self, _span: lang_c::span::Span) -> String {
        Default::default()
    }
}
