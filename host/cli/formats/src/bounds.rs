//! The limits on JSON: what may be parsed, what parses exactly, and what fits in metadata.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};

use serde_json::Value;

use super::names::snake;

/// A parsed value takes about 100 bytes. The largest valid request has about 10,000 values.
const MOST_VALUES: usize = 50_000;
/// serde_json stops at 128.
const MOST_DEPTH: usize = 127;

/// A shorter value is not a model's vector, whatever its name.
const VECTOR_BYTES: usize = 256;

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

/// Whether the JSON has an integer so large that serde_json can hold it only as a float.
pub fn has_long_integer(json: &str) -> bool {
    let unescaped = json.replace("\\\\", "").replace("\\\"", "");
    let outside_strings = unescaped.split('"').step_by(2);
    let mut tokens = outside_strings.flat_map(|it| it.split([',', ':', '[', ']', '}']));
    tokens.any(|token| {
        let (token, digits) = (token.trim(), token.trim().trim_start_matches('-'));
        digits.len() >= 19
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && token.parse::<u64>().is_err()
            && token.parse::<i64>().is_err()
    })
}

/// An upper bound on the bytes that a member adds to an object.
pub fn size((name, value): (&String, &Value)) -> usize {
    Value::from(name.as_str()).to_string().len() + value.to_string().len() + 3
}

/// The members to leave out: another model's vectors, and then the largest until the rest fit.
pub fn surplus<'a>(
    members: impl Iterator<Item = (&'a String, &'a Value)>,
    mut room: usize,
) -> Vec<String> {
    let mut sizes: Vec<_> = members.map(|member| (size(member), member.0)).collect();
    sizes.sort();
    sizes.retain(|&(size, name)| {
        let is_vector = size > VECTOR_BYTES
            && matches!(&*snake(name), "embedding" | "embeddings" | "vector" | "content_embedding");
        let is_surplus = is_vector || size > room;
        room -= if is_surplus { 0 } else { size };
        is_surplus
    });
    sizes.into_iter().map(|(_, name)| name.clone()).collect()
}

/// A reader that fails with `FileTooLarge` once `left` runs out. The caller resets `left` for each
/// item.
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
