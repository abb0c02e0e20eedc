//! Keeps hostile JSON from taking much more memory than honest JSON does.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};

/// Parsed, each takes about 100 bytes. The largest valid request has about 10,000.
const MOST_VALUES: usize = 50_000;
/// serde_json stops at 128.
const MOST_DEPTH: usize = 127;

/// Gives the reason not to parse this JSON, if there is one. It need not be well-formed.
pub fn check_json(json: &[u8]) -> Result<(), &'static str> {
    let (mut values, mut depth, mut in_string) = (0, 0_usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => (values, depth) = (values + 1, depth + 1),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b',', false) => values += 1,
            _ => {}
        }
        if values > MOST_VALUES {
            return Err("the JSON is over the limit of 50,000 values");
        } else if depth > MOST_DEPTH {
            return Err("the JSON must be nested less than 128 deep");
        }
    }
    Ok(())
}

/// Fails with `FileTooLarge` once it has read more than is `left`, which its user tops up.
pub struct Metered<'a, R> {
    pub reader: R,
    pub left: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let count = self.reader.read(buffer)?;
        self.left.set(self.left.get().saturating_sub(count));
        Ok(count)
    }
}
