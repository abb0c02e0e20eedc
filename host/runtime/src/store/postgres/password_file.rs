//! libpq's password file. A line is `HOST:PORT:DATABASE:USER:PASSWORD`, and `*` stands for any.

use std::fs;
use std::path::Path;

/// Reads the file. As in libpq, it is ignored if others can read it.
pub fn read(path: &Path) -> Option<String> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).ok()?) & 0o077 != 0 {
        tracing::warn!("{} is not used, as others can read it; chmod it to 600", path.display());
        return None;
    }
    fs::read_to_string(path).ok()
}

/// The first line that fits decides.
pub fn find(text: &str, wanted: [&str; 4]) -> Option<String> {
    let mut lines = text.lines().filter(|line| !line.starts_with('#')).map(fields);
    let fits = |fields: &Vec<String>| {
        fields.len() > 4 && fields.iter().zip(wanted).all(|(field, it)| field == "*" || field == it)
    };
    Some(lines.find(fits)?.swap_remove(4))
}

/// A line that gives this password for every connection.
pub fn line(password: &str) -> String {
    format!("*:*:*:*:{}\n", password.replace('\\', r"\\").replace(':', r"\:"))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(char) = chars.next() {
        match char {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(chars.next().unwrap_or(char)),
            _ => field.push(char),
        }
    }
    fields.push(field);
    fields
}
