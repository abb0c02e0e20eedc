//! Picks a few members out of JSON, and passes over the rest without holding it.
//!
//! serde_json would need a whole line in memory, or else read it a byte at a time. One line of a
//! transcript can be 50 MB of tool output. What is passed over is checked only for balance.

use std::fmt;
use std::io::{self, ErrorKind, Read};

use serde::de::{Deserializer, Visitor};
use serde_json::{Map, Value};

use crate::lines;

/// Stands in for a string that is too long to hold.
pub const OVERSIZE: &str = "\0oversize\0";

const BUFFER_BYTES: usize = 64 << 10;
/// Room for the strings of one value. Escapes such as `\u00e9` can triple a text.
const ROOM_BYTES: usize = 3 * lines::MOST_BYTES;
/// A string this short is kept even when the room is used up, since it may be an id or a kind.
const SHORT_BYTES: usize = 256;
const MOST_VALUES: usize = 20_000;

/// The members to keep of an object, or of each object in a list. A scalar is always kept.
pub struct Shape(pub &'static [(&'static str, Shape)]);

pub const SCALAR: Shape = Shape(&[]);

pub enum Fault {
    /// The JSON is malformed, or stops short.
    Broken,
    Failed(anyhow::Error),
}

pub type Scanned<T> = Result<T, Fault>;

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

/// Turns broken JSON into `None`.
pub fn unless_broken<T>(outcome: Scanned<T>) -> anyhow::Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Fault::Broken) => Ok(None),
        Err(Fault::Failed(error)) => Err(error),
    }
}

pub struct Scanner<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    at: usize,
    end: usize,
    /// Once set, this stays set, even if a client goes on writing the file.
    has_ended: bool,
    /// Whether a line break ends a value, as in JSON Lines.
    pub is_by_line: bool,
    bytes_left: usize,
    values_left: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Self {
        Self {
            reader,
            buffer: vec![0; BUFFER_BYTES],
            at: 0,
            end: 0,
            has_ended: false,
            is_by_line: false,
            bytes_left: 0,
            values_left: 0,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The next byte that is not whitespace, without consuming it.
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.unread()?.first().copied() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\n') if !self.is_by_line => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    /// Moves to the start of the next line, and tells whether there is one.
    pub fn end_line(&mut self) -> io::Result<bool> {
        while !self.unread()?.is_empty() {
            if let Some(length) = self.unread()?.iter().position(|&byte| byte == b'\n') {
                self.at += length + 1;
                return Ok(true);
            }
            self.at = self.end;
        }
        Ok(false)
    }

    pub fn value(&mut self, shape: &Shape) -> Scanned<Value> {
        (self.bytes_left, self.values_left) = (ROOM_BYTES, MOST_VALUES);
        self.picked(shape, false)
    }

    /// `each` must read or skip its member's value. Anything but an object has no members.
    pub fn members(
        &mut self,
        mut each: impl FnMut(&mut Self, &[u8]) -> Scanned<()>,
    ) -> Scanned<()> {
        let mut name = Vec::new();
        self.sequence(b'{', b'}', |scanner| {
            name.clear();
            scanner.string(&mut name, SHORT_BYTES)?;
            scanner.require(b':')?;
            each(scanner, &name)
        })
    }

    /// Like [`Self::members`], for the items of a list.
    pub fn items(&mut self, each: impl FnMut(&mut Self) -> Scanned<()>) -> Scanned<()> {
        self.sequence(b'[', b']', each)
    }

    pub fn skip(&mut self) -> Scanned<()> {
        let mut depth = 0_u64;
        loop {
            match self.peek()? {
                Some(b'"') => _ = self.string(&mut Vec::new(), 0)?,
                Some(b'{' | b'[') => (self.at, depth) = (self.at + 1, depth + 1),
                Some(b'}' | b']') if depth > 0 => (self.at, depth) = (self.at + 1, depth - 1),
                None | Some(b'\n') => return Err(Fault::Broken),
                Some(_) if depth > 0 => self.at += 1,
                Some(_) => _ = self.literal()?,
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// A list within a list is not kept, so the shape bounds the depth of the recursion.
    fn picked(&mut self, shape: &Shape, is_in_list: bool) -> Scanned<Value> {
        self.values_left = self.values_left.checked_sub(1).ok_or(Fault::Broken)?;
        match self.peek()? {
            Some(b'"') => self.text().map(Value::String),
            Some(b'[') if is_in_list => self.skip().map(|()| Value::Null),
            Some(b'[') => {
                let mut items = Vec::new();
                self.items(|scanner| scanner.picked(shape, true).map(|item| items.push(item)))?;
                Ok(Value::Array(items))
            }
            Some(b'{') => {
                let mut members = Map::new();
                self.members(|scanner, name| {
                    let wanted = shape.0.iter().find(|(it, _)| it.as_bytes() == name);
                    let Some((name, shape)) = wanted else { return scanner.skip() };
                    members.insert((*name).to_owned(), scanner.picked(shape, false)?);
                    Ok(())
                })?;
                Ok(Value::Object(members))
            }
            _ => self.literal(),
        }
    }

    fn sequence(
        &mut self,
        open: u8,
        close: u8,
        mut each: impl FnMut(&mut Self) -> Scanned<()>,
    ) -> Scanned<()> {
        if !self.accept(open)? {
            return self.skip();
        }
        if self.accept(close)? {
            return Ok(());
        }
        loop {
            each(self)?;
            if !self.accept(b',')? {
                return self.require(close);
            }
        }
    }

    fn text(&mut self) -> Scanned<String> {
        let mut json = vec![b'"'];
        if !self.string(&mut json, self.bytes_left.max(SHORT_BYTES))? {
            return Ok(OVERSIZE.into());
        }
        json.push(b'"');
        let mut decoder = serde_json::Deserializer::from_slice(&json);
        let text = decoder.deserialize_bytes(Lossy).map_err(|_| Fault::Broken)?;
        if text.len() > lines::MOST_BYTES {
            return Ok(OVERSIZE.into());
        }
        self.bytes_left = self.bytes_left.saturating_sub(json.len());
        Ok(text)
    }

    /// Appends a string, still escaped, to `kept`. Tells whether it all fitted in `most` bytes.
    fn string(&mut self, kept: &mut Vec<u8>, most: usize) -> Scanned<bool> {
        self.require(b'"')?;
        let (mut fits, mut is_escaped) = (true, false);
        loop {
            let unread = self.unread()?;
            let (length, is_last) = match unread.first() {
                None | Some(b'\n') => return Err(Fault::Broken),
                Some(_) if is_escaped => {
                    is_escaped = false;
                    (1, false)
                }
                Some(_) => {
                    let length = plain_length(unread);
                    is_escaped = unread.get(length) == Some(&b'\\');
                    (length + usize::from(is_escaped), unread.get(length) == Some(&b'"'))
                }
            };
            fits = fits && kept.len() + length <= most;
            if fits {
                kept.extend_from_slice(&unread[..length]);
            }
            self.at += length + usize::from(is_last);
            if is_last {
                return Ok(fits);
            }
        }
    }

    /// A number, `true`, `false` or `null`.
    fn literal(&mut self) -> Scanned<Value> {
        let (mut word, mut length) = ([0_u8; 64], 0_usize);
        while let Some(&byte) = self.unread()?.first()
            && (byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.'))
        {
            *word.get_mut(length).ok_or(Fault::Broken)? = byte;
            length += 1;
            self.at += 1;
        }
        serde_json::from_slice(&word[..length]).map_err(|_| Fault::Broken)
    }

    fn accept(&mut self, byte: u8) -> io::Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    fn require(&mut self, byte: u8) -> Scanned<()> {
        if self.accept(byte)? { Ok(()) } else { Err(Fault::Broken) }
    }

    /// Empty only at the end of the input.
    #[inline]
    fn unread(&mut self) -> io::Result<&[u8]> {
        if self.at == self.end {
            self.refill()?;
        }
        Ok(&self.buffer[self.at..self.end])
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        while self.at == self.end && !self.has_ended {
            match self.reader.read(&mut self.buffer) {
                Ok(count) => (self.at, self.end, self.has_ended) = (0, count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// The number of bytes before the first quote, backslash or line break, tested eight at a time.
fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        // Subtracting 1 from a zero byte sets its top bit. Only later bytes can be marked wrongly.
        let marks = |byte: u8| {
            let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        let marks = marks(b'"') | marks(b'\\') | marks(b'\n');
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n')).count()
}

/// Decodes a string lossily. JavaScript can write half of a surrogate pair, which must not cost the
/// whole turn.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use serde_json::{Value, json};

    use super::{SCALAR, Scanner, Shape};

    const SHAPE: Shape = Shape(&[("a", Shape(&[("b", SCALAR)]))]);

    fn scan(mut reader: impl Read) -> Option<Value> {
        Scanner::new(&mut reader).value(&SHAPE).ok()
    }

    #[test]
    fn a_read_may_end_anywhere() {
        let json = br#"{"x": ["]\"}", {"a": 1}], "a": [{"b": "say \"\u00e9\" \\", "c": -1e3}, [2], true]}"#;
        let picked = json!({"a": [{"b": "say \"é\" \\"}, null, true]});
        for at in 0..json.len() {
            let (first, second) = json.split_at(at);
            assert_eq!(scan(first.chain(second)).as_ref(), Some(&picked), "{at}");
            assert_eq!(scan(first), None, "{at}");
        }
    }

    #[test]
    fn half_a_surrogate_pair_leaves_the_rest_of_the_text() {
        let picked = scan(&br#"{"a": "cut \ud83d here"}"#[..]).unwrap();
        assert_eq!(picked["a"].as_str().unwrap().replace('\u{fffd}', ""), "cut  here");
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let json = format!("{{\"a\":{}{}}}", "[".repeat(1 << 20), "]".repeat(1 << 20));
        assert_eq!(scan(json.as_bytes()), Some(json!({"a": [null]})));
    }
}
