//! Any JSON is refused or coerced to the kind asked for, and what is coerced stays as it is.
#![no_main]

#[allow(dead_code)]
#[path = "../../../host/cli/src/tools/parameter.rs"]
mod parameter;

use parameter::Kind;
use serde_json::Value;

const CHOICES: &[&str] = &["fast", "thorough"];

fn is_of(kind: Kind, value: &Value) -> bool {
    let all = |test: fn(&Value) -> bool| value.as_array().is_some_and(|list| list.iter().all(test));
    match kind {
        Kind::Text => value.is_string(),
        Kind::Integer => value.is_i64(),
        Kind::Flag => value.is_boolean(),
        Kind::Texts => all(Value::is_string),
        Kind::Object => value.is_object(),
        Kind::Objects(_) => all(Value::is_object),
        Kind::Choice(choices) => choices.iter().any(|choice| value == choice),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    use Kind::*;
    for value in serde_json::from_str(text).into_iter().chain([Value::from(text)]) {
        for kind in [Text, Integer, Flag, Texts, Object, Objects(&[]), Choice(CHOICES)] {
            if let Some(coerced) = kind.coerce(value.clone()) {
                assert!(is_of(kind, &coerced), "{coerced}");
                assert_eq!(kind.coerce(coerced.clone()), Some(coerced));
            }
        }
    }
});
