//! Secrets and identifying numbers that are known by their own form.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::labels::is_among;
use super::stated::is_chosen_password;
use super::value::{Look, is_placeholder, look};
use crate::text;

/// A pattern runs only on a text that has one of its cues, as most texts have none.
struct Shape {
    name: &'static str,
    cues: &'static [&'static str],
    pattern: Regex,
    /// Confirms a match, given the pattern's last group and the text after it.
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

    /// The byte range of each confirmed match.
    fn find<'a>(
        &'a self,
        text: &'a str,
        lowercase: &str,
    ) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let is_cued = self.cues.iter().any(|cue| lowercase.contains(cue));
        let matches = is_cued.then(|| self.pattern.captures_iter(text)).into_iter().flatten();
        matches.filter_map(|groups| {
            let value = groups.iter().flatten().last()?;
            (self.confirm)(value.as_str(), &text[value.end()..]).then(|| value.range())
        })
    }
}

const PRIVATE_KEY: &str = "a private key";
const DIGITS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

/// How providers start their tokens. What follows must look random.
const TOKEN_STARTS: &[&str] = &[
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glrt-",
    "gldt-",
    "glptt-",
    "glsa_",
    "glc_",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "1//0",
    "xoxa-",
    "xoxb-",
    "xoxc-",
    "xoxe-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "sk-",
    "sk_",
    "rk_live_",
    "rk_test_",
    "whsec_",
    "hf_",
    "npm_",
    "gsk_",
    "xai-",
    "pplx-",
    "r8_",
    "tvly-",
    "nvapi-",
    "dop_v1_",
    "doo_v1_",
    "shpat_",
    "shpss_",
    "shpca_",
    "pypi-",
    "SG.",
    "lin_api_",
    "ntn_",
    "secret_",
    "dckr_pat_",
    "hvs.",
    "hvb.",
    "dapi",
    "sbp_",
    "sb_secret_",
    "figd_",
    "tskey-",
    "sntrys_",
    "sntryu_",
    "ATATT",
    "ATBB",
    "sq0atp-",
    "sq0csp-",
    "EAAA",
    "PMAK-",
    "NRAK-",
    "dp.st.",
    "dp.pt.",
    "pul-",
    "rubygems_",
    "xkeysib-",
    "key-",
    "fo1_",
    "nfp_",
    "pscale_",
    "sl.",
    "re_",
    "phx_",
    "lsv2_",
    "pcsk_",
];

/// The words of the text that are a provider's token.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-./".contains(c));
    words
        .filter(|word| word.len() >= 24)
        .flat_map(|word| word.rsplit('/').take(1).chain([word]))
        .filter(|word| {
            let start = text::offset_in(text, word);
            !super::labels::is_in_base64(&text[..start], start)
        })
        .filter(|word| {
            let bodies =
                TOKEN_STARTS.iter().filter_map(|start| Some((start, word.strip_prefix(start)?)));
            bodies.filter(|(_, body)| body.len() >= 20).any(|(start, body)| {
                // After a short prefix such as `key-`, hexadecimal digits may just as well be a
                // hash.
                let is_distinct =
                    start.len() > 4 || !start.ends_with(['-', '.']) || *start == "sk-";
                let is_unbroken =
                    body.len() >= 30 && body.bytes().all(|b| b.is_ascii_alphanumeric());
                look(body) == Look::Random
                    || (is_distinct && look(body) == Look::Hexadecimal)
                    || (is_unbroken && start.starts_with("gh") && !is_placeholder(body))
            })
        })
}

static CREDENTIALS: LazyLock<[Shape; 9]> = LazyLock::new(|| {
    [
        Shape::new(
            PRIVATE_KEY,
            &["private key", "putty-user", "age-secret"],
            r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1\w{20}",
            // Prose may name the first line of such a file.
            |_, rest| {
                let next = rest.trim_start_matches(['-', '`', '"', ' ']).split(' ').next();
                !next.is_some_and(text::is_stop_word)
            },
        ),
        Shape::new(
            "an access token",
            &["akia", "asia", "hooks.slack", "/webhooks/", ":aa"],
            concat!(
                r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|hooks\.slack\.com/services/T\w+/B\w+/\w+",
                r"|discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,})|\d{8,}:AA[\w-]{30,}",
            ),
            |value, _| !is_placeholder(value),
        ),
        // An AWS secret key has no prefix of its own, but follows its key id.
        Shape::new(
            "an access token",
            &["akia", "asia"],
            r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b[\s\S]{0,80}?([A-Za-z0-9/+]{40})",
            |value, _| !is_placeholder(value),
        ),
        Shape::new("a JWT", &["eyj"], r"\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.", |_, _| true),
        Shape::new("a URL with a password", &["://"], r"://[^\s/:@]*:([^\s/@]+)@", |value, _| {
            !is_placeholder(value)
                && !is_among("pass password passwd pwd pw secret token %s", value)
        }),
        Shape::new(
            "a password",
            &[" -u ", " --user ", " -a "],
            r#"\s(?:-u|-a|--user) +["']?[\w.@-]*:([^\s"']+)"#,
            |value, _| is_chosen_password(value) || look(value) == Look::Hexadecimal,
        ),
        Shape::new(
            "a password",
            &[" -p", " -w ", " -a "],
            r#"\b(?:mysql\w*|mariadb\w*|sshpass|login|mongo\w*|ldap\w+|redis-cli|sqlcmd|zip|unzip|7z|mosquitto_\w+)\b[^\n]{0,120}? -[pPwa] ?["']?([^\s"']+)"#,
            |value, _| {
                is_chosen_password(value) || (look(value) == Look::Words && value.len() >= 15)
            },
        ),
        Shape::new(
            "a password",
            &["log", "sign", "cred", "admin", "root", "zugang"],
            r"(?i)(?:\b(?:log ?in|sign in|creds|credentials|zugangsdaten)\b[^\n/]{0,60}|\b(?:admin|root))(?: / |\w/|\w:)(\S+[^\s.,;])",
            |value, _| is_chosen_password(value),
        ),
        Shape::new(
            "a password",
            &["auth", "login", "credential"],
            r#"(?i)(?:auth|login|credentials?) ?=? ?\(["'][^"'\n]*["'], *["']([^"'\n]+)["']"#,
            |value, _| {
                look(value) > Look::Words || (look(value) == Look::Words && value.len() >= 12)
            },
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

/// What kind of credential the text holds, if any.
pub fn credential(text: &str) -> Option<&'static str> {
    first_of(&*CREDENTIALS, text).or_else(|| tokens(text).next().map(|_| "an access token"))
}

/// What kind of identifying number the text holds, if any.
pub fn number(text: &str) -> Option<&'static str> {
    first_of(&*NUMBERS, text)
}

/// Each credential and identifying number in the text.
pub fn secrets(text: &str) -> Vec<&str> {
    let (lowercase, mut secrets) = (text.to_ascii_lowercase(), Vec::from_iter(tokens(text)));
    for shape in CREDENTIALS.iter().chain(&*NUMBERS) {
        let mut end = 0;
        for value in shape.find(text, &lowercase) {
            // A pattern matches only enough to be sure, so extend the match to the end of the
            // secret.
            let rest = &text[value.end..];
            let more = match shape.name {
                _ if value.end <= end => continue,
                PRIVATE_KEY if !text[value.start..].starts_with("AGE") => end_of_key(rest),
                _ => rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-'),
            };
            end = value.end + more.unwrap_or(rest.len());
            secrets.push(&text[value.start..end]);
        }
    }
    secrets
}

/// The end of a private key's closing line. Without one, the key takes the rest of the text.
fn end_of_key(rest: &str) -> Option<usize> {
    const DASHES: &str = "-----";
    let name = rest.find("-----END")? + DASHES.len();
    Some(name + rest[name..].find(DASHES)? + DASHES.len())
}

fn first_of(shapes: &[Shape], text: &str) -> Option<&'static str> {
    let lowercase = text.to_ascii_lowercase();
    shapes
        .iter()
        .find(|shape| shape.find(text, &lowercase).next().is_some())
        .map(|shape| shape.name)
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
