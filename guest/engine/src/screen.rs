//! Keeps credentials out of the store, and identifying numbers unless the caller insists.
//!
//! It is a guard against accidents: it knows common shapes, and cannot know every secret.

use std::sync::LazyLock;

use memorandum_bindings::types::ErrorCode;
use regex_lite::Regex;

use crate::fault::{Fault, Result};
use crate::fields::fields;
use crate::record::Record;

/// A pattern runs only on a text that has one of its cues, as most texts have none.
struct Shape {
    name: &'static str,
    cues: &'static [&'static str],
    pattern: Regex,
    /// Judges the pattern's last group, given what follows it.
    confirm: fn(&str, &str) -> bool,
}

impl Shape {
    fn new(
        name: &'static str,
        cues: &'static [&'static str],
        pattern: &str,
        confirm: fn(&str, &str) -> bool,
    ) -> Self {
        Self { name, cues, pattern: Regex::new(pattern).expect("a constant pattern"), confirm }
    }

    fn occurs(&self, text: &str, lowercase: &str) -> bool {
        self.cues.iter().any(|cue| lowercase.contains(cue))
            && self.pattern.captures_iter(text).any(|groups| {
                let value = groups.iter().flatten().last();
                value.is_some_and(|value| (self.confirm)(value.as_str(), &text[value.end()..]))
            })
    }
}

const DIGITS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
/// "… is", "… for the router was", "…=", or the same in JSON.
const STATED: &str = r#"(?:\s+(?:for|of|to|on|at)(?:\s+[\w.@'-]+){1,4}?)?["']?(?:\s*[:=]\s*|\s+(?:is|was|(?:changed|set|reset) to)(?: now)?:?\s+)"#;

static CREDENTIALS: LazyLock<[Shape; 8]> = LazyLock::new(|| {
    [
        Shape::new(
            "a private key",
            &["private key", "putty-user", "age-secret"],
            r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1\w{20}",
            |_, _| true,
        ),
        Shape::new(
            "an access token",
            &[
                "_",
                "sk-",
                "xox",
                "xapp-",
                "glpat-",
                "pypi-",
                "akia",
                "asia",
                "aiza",
                "sg.",
                "ya29.",
                "hooks.slack",
            ],
            concat!(
                r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}|glpat-[\w-]{20,}",
                r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{20,}",
                r"|xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w+",
                r"|sk-(?:ant|proj|svcacct|or)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}|[sr]k_(?:live|test)_\w{16,}",
                r"|(?:hf|npm|gsk|whsec|dop_v1|shpat)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,})",
            ),
            |_, _| true,
        ),
        Shape::new("a JWT", &["eyj"], r"\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.", |_, _| true),
        Shape::new("a URL with a password", &["://"], r"://[^\s/:@]*:([^\s/@]+)@", |value, _| {
            !is_placeholder(value)
        }),
        Shape::new(
            "an access token",
            &["bearer", "authorization"],
            r"(?i)(?:\bbearer|authorization:\s*basic)\s+([\w.+/=~-]{16,})",
            |value, _| is_random(value),
        ),
        Shape::new(
            "an access token",
            &["key", "token", "secret"],
            &format!(
                r#"(?i)(?:(?:api|access|secret|private)[ _-]?key|token|secret){STATED}["'`]?([\w.+/=~-]{{16,}})"#
            ),
            |value, _| is_random(value),
        ),
        Shape::new(
            "a password",
            &["pass", "pwd"],
            &format!(r"(?i)(?:password|passwd|passphrase|passcode|_pass|\bpwd){STATED}(\S+)"),
            is_password,
        ),
        Shape::new(
            "a PIN",
            &["pin"],
            &format!(r"(?i)\bpin(?: code| number)?{STATED}(\d{{4,8}})\b"),
            |_, _| true,
        ),
    ]
});

static NUMBERS: LazyLock<[Shape; 5]> = LazyLock::new(|| {
    [
        Shape::new(
            "a card number",
            DIGITS,
            r"(?:^|[^\w./-])([2-6]\d{3}(?:[ -]?\d{4}){3}|3\d{3}[ -]?\d{6}[ -]?\d{4,5})\b",
            |value, rest| !rest.starts_with('-') && passes_luhn(value),
        ),
        Shape::new(
            "a bank account number",
            DIGITS,
            r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b",
            // The pattern also takes in a following word in capitals, such as BIC.
            |value, _| {
                value.match_indices(' ').any(|(at, _)| is_iban(&value[..at])) || is_iban(value)
            },
        ),
        Shape::new(
            "a bank account number",
            &["account", "acct", "routing"],
            r"(?i)\b(?:(?:bank|checking|savings) account|(?:account|acct\.?|routing) ?(?:number|no\b|#))\D{0,24}\d(?:[ -]?\d){6,}",
            |_, _| true,
        ),
        Shape::new(
            "a social security number",
            DIGITS,
            r"(?:^|[^\w-])([0-8]\d\d-\d\d-\d{4})\b",
            |value, rest| !rest.starts_with('-') && !value.starts_with("000"),
        ),
        Shape::new(
            "a social security number",
            &["ssn", "social security"],
            r"(?i)\b(?:ssn|social security)\D{0,24}\d{3}[ -]?\d\d[ -]?\d{4}\b",
            |_, _| true,
        ),
    ]
});

/// Compiles the patterns, which a snapshot then keeps.
pub fn warm_up() {
    LazyLock::force(&CREDENTIALS);
    LazyLock::force(&NUMBERS);
}

/// Refuses a record with a credential in any field, or a number unless it is marked sensitive.
pub fn check(record: &Record) -> Result<()> {
    let mut fields = fields(record);
    if let Some(key) = &record.key {
        // "wifi password" as the key and "hunter2" as the text state a password between them.
        let first_line = record.text.trim_start().lines().next().unwrap_or_default();
        fields.push(("text", format!("{key}: {first_line}").into()));
    }
    for (field, value) in &fields {
        let lowercase = value.to_ascii_lowercase();
        let find =
            |shapes: &[Shape]| shapes.iter().find(|s| s.occurs(value, &lowercase)).map(|s| s.name);
        let refusal = |name, advice| {
            let message =
                format!("`{field}` seems to hold {name}, so nothing was stored; {advice}");
            Err(Fault::new(ErrorCode::SensitiveContent, message))
        };
        if let Some(name) = find(&*CREDENTIALS) {
            return refusal(name, "keep it in a secret manager, and store where it is instead");
        }
        if !record.sensitive
            && let Some(name) = find(&*NUMBERS)
        {
            return refusal(
                name,
                "leave it out, or set `allow_sensitive` if the user wants it kept",
            );
        }
    }
    Ok(())
}

fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    value.starts_with(['<', '{', '[', '*', '…'])
        || value
            .strip_prefix('$')
            .is_some_and(|rest| rest.starts_with(['{', '(']) || is_variable(rest))
        || (value.contains('_') && is_variable(value))
        || value.chars().all(|c| "xX.".contains(c))
}

fn is_random(value: &str) -> bool {
    let is_path = value.starts_with(['/', '~', '.']);
    !is_path && value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// Tells "the password is hunter2" from "the password is in the safe".
fn is_password(value: &str, rest: &str) -> bool {
    const DESCRIPTIONS: &str = "1password bad bitwarden blank correct different empty false fine \
        forgotten good hard hidden incorrect insecure invalid keepass keepassxc keychain lastpass long \
        lost mandatory necessary new no none null ok old optional private reset safe same secure set \
        short simple stolen string strong there true unique unknown valid vault weak wrong yes";
    let is_quoted = value.starts_with(['"', '\'', '`', '“', '‘']);
    let word = value.trim_matches(|c| "\"'`“”‘’.,;:!?)".contains(c));
    let lowercase = word.to_lowercase();
    if word.chars().count() < 4
        || is_placeholder(word)
        || word.starts_with(['/', '~'])
        || word.contains("://")
        || DESCRIPTIONS.split(' ').any(|description| description == lowercase)
    {
        return false;
    }
    let ends_clause =
        word.len() < value.len() || rest.trim().is_empty() || rest.starts_with(['\n', '\r']);
    let is_participle = ["ed", "ing", "ly", "able"].iter().any(|ending| word.ends_with(ending));
    let is_plain = word.chars().skip(1).all(|c| c.is_lowercase() || c == '-' || c == '\'');
    let is_length = word.chars().all(|c| c.is_ascii_digit() || c == '-' || c == '+')
        && rest.starts_with(" char");
    is_quoted
        || (!is_plain && !is_length)
        || word.matches('-').count() > 1
        || (ends_clause && !is_participle)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
    digits.map(|(at, d)| if at % 2 == 0 { d } else { d * 2 % 10 + d / 5 }).sum::<u32>() % 10 == 0
}

fn is_iban(text: &str) -> bool {
    let symbols: Vec<u32> = text.chars().filter_map(|c| c.to_digit(36)).collect();
    let rotated = symbols.iter().skip(4).chain(symbols.iter().take(4));
    symbols.len() >= 15
        && rotated.fold(0, |sum, &s| (sum * if s < 10 { 10 } else { 100 } + s) % 97) == 1
}
