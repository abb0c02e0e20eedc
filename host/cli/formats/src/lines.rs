//! Lines of bounded length, however they end.

use std::io::{self, BufRead};

pub const MOST_BYTES: usize = 4 << 20;
pub const TOO_LONG: &str = "it is over the limit of 4 MiB";
pub const ENDLESS: &str = "it is over the limit of 4 MiB, so nothing after it was read";
pub const UNDECODABLE: &str = "it holds bytes that are not Unicode text; save the file as UTF-8";

pub struct Line {
    pub number: u64,
    /// Absent if over the limit.
    pub bytes: Option<Vec<u8>>,
}

impl Line {
    /// The text, or the reason to refuse it.
    pub fn text(&self) -> Result<&str, &'static str> {
        str::from_utf8(self.bytes.as_deref().ok_or(TOO_LONG)?).map_err(|_| UNDECODABLE)
    }
}

pub struct Lines<R> {
    reader: R,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, number: 0 }
    }

    fn line(&mut self) -> io::Result<Option<Line>> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut bytes = Some(Vec::new());
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let (part, rest) = buffer.split_at(end.unwrap_or(buffer.len()));
            bytes = bytes.filter(|bytes| bytes.len() + part.len() <= MOST_BYTES);
            if let Some(bytes) = &mut bytes {
                bytes.extend_from_slice(part);
            }
            let ending = rest.first().copied();
            let used = part.len() + usize::from(ending.is_some());
            self.reader.consume(used);
            if ending == Some(b'\r') && self.reader.fill_buf()?.starts_with(b"\n") {
                self.reader.consume(1);
            }
            if ending.is_some() || used == 0 {
                self.number += 1;
                return Ok(Some(Line { number: self.number, bytes }));
            }
        }
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.line().transpose()
    }
}
