//! Talking to the person at the terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use memorandum_runtime::Progress;
use serde_json::Value;

fn is_dangerous(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the characters that could control a terminal. The escapes are also valid in JSON.
pub fn inert(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_dangerous(c) {
            inert.push_str(&format!("\\u{:04x}", u32::from(c)))
        } else {
            inert.push(c)
        }
    }
    inert
}

/// Prints to standard output, with styles only if it is a terminal that wants them. Users' text
/// must be [`inert`] already.
pub fn print(styled: &str) -> io::Result<()> {
    anstream::stdout().write_all(styled.as_bytes())
}

pub fn print_json(value: &Value) -> io::Result<()> {
    writeln!(io::stdout(), "{}", inert(&value.to_string()))
}

/// A line on standard error.
pub fn note(text: &str) {
    writeln!(io::stderr(), "{}", inert(text)).ok();
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn ask(question: &str) -> io::Result<String> {
    write!(io::stderr(), "{} ", inert(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().into())
}

pub fn confirm(question: &str) -> io::Result<bool> {
    Ok(matches!(&*ask(&format!("{question} [y/N]"))?.to_lowercase(), "y" | "yes"))
}

/// It is drawn only on a terminal. `amounts` is an indicatif template.
pub fn progress_bar(total: u64, amounts: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {amounts}, {{eta}} left"));
    ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub fn describe(progress: &Progress) -> String {
    match progress {
        Progress::Waiting => "waiting for another process to finish setting up".into(),
        Progress::Downloading { file, done: 0, total, .. } => {
            format!("downloading {file} ({})", HumanBytes(*total))
        }
        Progress::Downloading { file, done, total, .. } => {
            format!("downloading {file} ({}%)", done * 100 / total)
        }
        Progress::NoReranker { cause, .. } => format!("going on without the reranker: {cause}"),
        Progress::NoModel { name, cause, .. } => {
            format!("{cause}. `memorandum model add` installs {name} again")
        }
        Progress::Preparing => "preparing the model".into(),
        Progress::Compiling => "compiling for this machine".into(),
        _ => "set up".into(),
    }
}

pub fn setup_progress() -> Arc<dyn Fn(Progress) + Send + Sync> {
    let bar = Mutex::new(ProgressBar::hidden());
    Arc::new(move |progress| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        if let Progress::Downloading { done: done @ 1.., .. } = progress {
            return bar.set_position(done);
        }
        bar.finish_and_clear();
        note(&format!("memorandum: {}", describe(&progress)));
        if let Progress::Downloading { total, .. } = progress {
            *bar = progress_bar(total, "{bytes}/{total_bytes}");
        }
    })
}
