//! Splits bytes into preprocessing tokens. It reads both users' files and the preprocessor's output.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Name,
    Number,
    /// A string or character literal.
    Literal,
    /// An operator, or any stray byte.
    Punctuator,
    Comment,
    Newline,
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Lexer { bytes, at: 0 }
    }

    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    /// The end of the backslash and line end that start at `at`, if they do.
    fn splice_end(&self, at: usize) -> Option<usize> {
        match self.bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => Some(at + 3),
            [b'\\', b'\n' | b'\r', ..] => Some(at + 2),
            _ => None,
        }
    }

    fn name_end(&self, mut at: usize) -> usize {
        while is_name_byte(self.byte(at)) || (self.byte(at) == b'\\' && matches!(self.byte(at + 1), b'u' | b'U')) {
            at += 1;
        }
        at
    }

    fn number_end(&self, mut at: usize) -> usize {
        loop {
            match (self.byte(at), self.byte(at + 1)) {
                (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => at += 2,
                (b'\'', digit) if digit.is_ascii_hexdigit() => at += 2,
                (byte, _) if byte == b'.' || is_name_byte(byte) => at += 1,
                _ => return at,
            }
        }
    }

    /// `None` if the line ends first, as it does after an apostrophe in skipped text.
    fn literal_end(&self, quote: usize) -> Option<usize> {
        let mut at = quote + 1;
        loop {
            match *self.bytes.get(at)? {
                b'\\' => at = self.splice_end(at).unwrap_or(at + 2),
                b'\n' | b'\r' => return None,
                byte if byte == self.bytes[quote] => return Some(at + 1),
                _ => at += 1,
            }
        }
    }

    fn line_comment_end(&self, mut at: usize) -> usize {
        while let Some(distance) = memchr::memchr2(b'\n', b'\r', &self.bytes[at..]) {
            match self.splice_end(at + distance - 1) {
                Some(end) => at = end,
                None => return at + distance,
            }
            if matches!(self.byte(at), b'\n' | b'\r') {
                return at;
            }
        }
        self.bytes.len()
    }

    fn punctuator_length(&self, at: usize) -> usize {
        match (self.byte(at), self.byte(at + 1), self.byte(at + 2)) {
            (b'<', b'<', b'=') | (b'>', b'>', b'=') | (b'.', b'.', b'.') => 3,
            (b'-' | b':' | b'%', b'>', _) | (b'<', b':' | b'%', _) => 2,
            (first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), second, _) if first == second => 2,
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', _) => 2,
            _ => 1,
        }
    }

    fn classify(&self, start: usize) -> (Kind, usize) {
        match (self.bytes[start], self.byte(start + 1)) {
            (b'\r', b'\n') => (Kind::Newline, start + 2),
            (b'\n' | b'\r', _) => (Kind::Newline, start + 1),
            (b'/', b'/') => (Kind::Comment, self.line_comment_end(start + 2)),
            (b'/', b'*') => {
                let close = memchr::memmem::find(&self.bytes[start + 2..], b"*/");
                (Kind::Comment, close.map_or(self.bytes.len(), |distance| start + distance + 4))
            }
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => (Kind::Number, self.number_end(start + 1)),
            (b'"' | b'\'', _) => {
                self.literal_end(start).map_or((Kind::Punctuator, start + 1), |end| (Kind::Literal, end))
            }
            _ => match self.name_end(start) {
                end if end == start => (Kind::Punctuator, start + self.punctuator_length(start)),
                end if matches!(self.byte(end), b'"' | b'\'')
                    && matches!(&self.bytes[start..end], b"L" | b"u" | b"U" | b"u8") =>
                {
                    self.literal_end(end).map_or((Kind::Name, end), |end| (Kind::Literal, end))
                }
                end => (Kind::Name, end),
            },
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\t' | 0x0b | 0x0c | 0 => self.at += 1,
                b'\\' if self.splice_end(self.at).is_some() => self.at = self.splice_end(self.at)?,
                _ => break,
            }
        }
        let start = self.at;
        let (kind, end) = self.classify(start);
        self.at = end;
        Some(Lexeme { kind, start, end })
    }
}
