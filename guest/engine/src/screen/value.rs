//! How much a word looks like a secret, by its own characters.

use super::labels::is_among;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Look {
    /// A placeholder, code, a path, an address, a date or the name of something.
    Harmless,
    /// Letters alone, perhaps with hyphens.
    Words,
    /// Words with digits or signs, as people choose them: `hunter2`.
    Chosen,
    /// Hexadecimal or a UUID, which may also be a hash or an id.
    Hexadecimal,
    Random,
}

/// Signs that people put in passwords, and seldom in names.
const SIGNS: &str = "!@#$%^&*+=?~";
/// Words that name a standard or a product when digits follow, as in `sha256`.
const NAMES: &str = "aes argon auth base bcrypt chacha ed es hs http ipv iso md oauth office pbkdf \
    pkcs python rfc rs rsa scram sha ssl tls utf windows wpa x";

pub fn look(word: &str) -> Look {
    let has = |test: fn(&char) -> bool| word.chars().any(|c| test(&c));
    let is_number = !word.contains(char::is_alphabetic) || is_literal(word);
    if word.chars().count() < 4 || is_number || is_placeholder(word) {
        return Look::Harmless;
    }
    let digits = word.replace('-', "");
    if digits.len() >= 16 && digits.bytes().all(|b| b.is_ascii_hexdigit()) {
        Look::Hexadecimal
    } else if is_code(word) || is_place(word) {
        Look::Harmless
    } else if is_random(word) {
        Look::Random
    } else if is_name(word) {
        Look::Harmless
    } else if has(char::is_ascii_digit) || has_sign(word) {
        Look::Chosen
    } else if word.contains(['_', '.', '/', ':', '\\', '|']) {
        Look::Harmless
    } else {
        Look::Words
    }
}

/// Whether the word has a sign as a password does. A leading sign is code, as in `&str`, and one
/// that ends a plain word is punctuation.
pub fn has_sign(word: &str) -> bool {
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_sign = |c| SIGNS.contains(c);
    if has_digit { word.contains(is_sign) } else { word.trim_matches(is_sign).contains(is_sign) }
}

pub fn is_placeholder(word: &str) -> bool {
    let is_variable =
        |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let is_identifier = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let lowercase = word.to_ascii_lowercase();
    word.starts_with(['<', '{', '[', '…'])
        || ["${", "$(", "{{", "%(", "#{", "***", "...", "xxxx"]
            .iter()
            .any(|it| lowercase.contains(it))
        || ["your", "my-", "my_", "example", "changeme"]
            .iter()
            .any(|it| lowercase.starts_with(it) && !word.contains(|c: char| c.is_ascii_digit()))
        || word.strip_prefix(['$', '%', ':', '@']).is_some_and(|rest| {
            let name = rest.trim_end_matches('%').trim_start_matches("env:");
            is_variable(name) || (is_identifier(name) && !is_random(name))
        })
        || (word.contains('_') && is_variable(word))
        || word.chars().all(|c| "xX.*•".contains(c))
}

/// A number as code writes it: `4096u32` or `0x8004170B`.
fn is_literal(word: &str) -> bool {
    let typed =
        word.rsplit_once(['u', 'i']).filter(|(_, bits)| is_among("8 16 32 64 128 size", bits));
    let number = typed.map_or(word, |(number, _)| number.trim_end_matches('_'));
    match number.strip_prefix("0x") {
        Some(digits) => digits.len() <= 8 && digits.bytes().all(|b| b.is_ascii_hexdigit()),
        None => number.bytes().all(|b| b.is_ascii_digit()),
    }
}

/// A call, an index, a type or a path of identifiers. A random password can hold the same marks.
fn is_code(word: &str) -> bool {
    let start = word.trim_start_matches(['&', '*', '!']);
    let end = start.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(start.len());
    let (name, rest) = start.split_at(end);
    let follows = |marks: &[&str]| marks.iter().any(|mark| rest.starts_with(mark));
    let is_member = follows(&[".", "?."]) && rest.contains(char::is_alphabetic) && !has_sign(rest);
    let goes_on = follows(&["(", "[", "<", "::", "->", "!(", "![", "={"])
        || (is_member && !is_random(rest))
        || (follows(&["."]) && (rest.contains("()") || rest.contains("::")));
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (follows(&["::"]) || (goes_on && !is_random(name)))
}

fn is_place(word: &str) -> bool {
    let is_small = |name: &str| name.len() > 1 && name.bytes().all(|b| b.is_ascii_lowercase());
    let is_address = word.split_once('@').is_some_and(|(user, place)| {
        let host = place.split([':', '/']).next().unwrap_or_default();
        // With no user before the `@`, this is the rest of a URL such as `user:password@host:5432`.
        host.rsplit_once('.').is_some_and(|(_, top)| is_small(top))
            || (user.is_empty() && (host != place || is_small(host)))
    });
    let is_path = ["/", "~/", "./", "../", "\\"].iter().any(|start| word.starts_with(start))
        || word.contains(":\\")
        || word.matches('/').count() > 1;
    word.contains("://") || is_address || (is_path && !is_random(word))
}

/// A standard, a product, a version, a ticket, a quantity or a date.
fn is_name(word: &str) -> bool {
    let letters = word.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let rest = &word[letters.len()..];
    let is_number = |text: &str| text.chars().all(|c| c.is_ascii_digit() || "-.:+_".contains(c));
    let is_ticket =
        !letters.contains(char::is_lowercase) && rest.starts_with('-') && is_number(rest);
    let unit = word.trim_start_matches(|c: char| !c.is_alphabetic());
    !has_sign(word)
        && (is_ticket
            || (letters.eq_ignore_ascii_case("v") && rest.contains('.'))
            || (is_among(NAMES, letters) && !rest.is_empty())
            || word.to_ascii_lowercase().starts_with("1password")
            || (letters.is_empty()
                && word.contains(['-', ':'])
                && is_number(&word.replace(['T', 'Z'], "")))
            || (letters.is_empty()
                && word.len() - unit.len() <= 5
                && (word.contains('-') || unit.len() <= 3)
                && !unit.contains(|c: char| c.is_ascii_digit())))
}

/// Whether it jumps between small letters, capitals, digits and signs more often than words do.
fn is_random(word: &str) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Class {
        Small,
        Capital,
        Digit,
        Sign,
        Joiner,
    }
    let class = |c: char| match c {
        _ if c.is_uppercase() => Class::Capital,
        _ if c.is_alphabetic() => Class::Small,
        _ if c.is_ascii_digit() => Class::Digit,
        _ if SIGNS.contains(c) => Class::Sign,
        _ => Class::Joiner,
    };
    let classes: Vec<Class> = word.chars().map(class).collect();
    let is_jump = |&at: &usize| match classes[at..] {
        [Class::Joiner, ..] | [_, Class::Joiner, ..] => false,
        // A capital that starts a word.
        [Class::Capital, Class::Small, Class::Small, ..] => false,
        [Class::Small, Class::Capital, Class::Small, Class::Small, Class::Small, ..] => false,
        [a, b, ..] => a != b,
        _ => false,
    };
    let jumps = (0..classes.len()).filter(is_jump).count();
    let length = classes.iter().filter(|&&class| class != Class::Joiner).count();
    length >= 8 && jumps >= 4 && jumps * 4 >= length
}
