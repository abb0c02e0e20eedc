//! Separates what was said from what a program put into the same message.

use serde_json::Value;

/// The tags of the block that Memorandum's hook prints, also as Gemini CLI escapes them.
const RECALLED: [(&str, &str); 2] = [
    ("<recalled-memories>", "</recalled-memories>"),
    ("&lt;recalled-memories&gt;", "&lt;/recalled-memories&gt;"),
];
/// What follows the opening tag in a real block, and not where someone only mentions the tag.
const RECALLED_PREAMBLE: &str = "\nFrom the user's long-term memory";

/// What one client adds to messages.
pub struct Injected {
    /// Elements that are removed from the start of a part. Elsewhere a person is quoting them.
    pub leading: &'static [&'static str],
    /// Opening and closing marks of what is removed wherever it stands.
    pub anywhere: &'static [(&'static str, &'static str)],
    /// A part that starts with one of these is removed whole.
    pub openings: &'static [&'static str],
}

impl Injected {
    /// For a client that adds nothing. Blocks of recalled memories are still removed.
    pub const NOTHING: Self = Self { leading: &[], anywhere: &[], openings: &[] };

    /// The text of a message with these parts, which is empty if nothing in it was said.
    pub fn spoken<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> String {
        let parts = parts.into_iter().map(|part| self.spoken_in(part));
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    fn spoken_in(&self, mut part: &str) -> String {
        while let Some(rest) = self.after_leading_element(part) {
            part = rest;
        }
        if self.openings.iter().any(|opening| part.trim_start().starts_with(opening)) {
            return String::new();
        }
        let mut text = part.to_owned();
        for &(open, close) in RECALLED.iter().chain(self.anywhere) {
            if text.contains(close) {
                text = without_blocks(&text, open, close);
            }
        }
        for (open, _) in RECALLED {
            if text.contains(open) {
                text = without_unclosed_blocks(&text, open);
            }
        }
        text.trim().into()
    }

    fn after_leading_element<'a>(&self, part: &'a str) -> Option<&'a str> {
        let element = part.trim_start().strip_prefix('<')?;
        let tag = element.split(['>', ' ', '\n']).next()?;
        let tag = self.leading.iter().find(|known| **known == tag)?;
        element.split_once(&format!("</{tag}>")).map(|(_, rest)| rest)
    }
}

/// A message's content is a list of parts, or else one part.
pub fn parts(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

/// The text of a part that is a bare string, or is an object of this `type`.
pub fn text_of<'a>(part: &'a Value, kind: &str) -> Option<&'a str> {
    part.as_str().or_else(|| part["text"].as_str().filter(|_| part["type"] == kind))
}

/// A block starts at the last opening before its close, so an earlier mention of the tag stays.
fn without_blocks(mut text: &str, open: &str, close: &str) -> String {
    let mut kept = String::new();
    while let Some(end) = text.find(close) {
        let after = end + close.len();
        kept += &text[..text[..end].rfind(open).unwrap_or(after)];
        text = &text[after..];
    }
    kept + text
}

/// Removes recalled blocks that lack their closing tag. Such a block ends where its list does.
fn without_unclosed_blocks(text: &str, open: &str) -> String {
    let start = format!("{open}{RECALLED_PREAMBLE}");
    let mut pieces = text.split(&start);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        kept.extend(piece.split_inclusive('\n').skip(1).skip_while(|line| line.starts_with("- ")));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::Injected;

    const BLOCK: &str = "<recalled-memories>\nFrom the user's long-term memory.\n- [1] \"Figs\"\n";

    #[test]
    fn recalled_memories_go_wherever_they_stand() {
        let closed = format!("Before. {BLOCK}</recalled-memories>After.");
        let escaped = closed.replace('<', "&lt;").replace('>', "&gt;");
        for text in [closed, escaped, format!("Before. {BLOCK}After.")] {
            assert_eq!(Injected::NOTHING.spoken([text.as_str()]), "Before. After.");
        }
    }

    #[test]
    fn a_mention_of_a_tag_stays() {
        let text = format!("What is <recalled-memories> for? {BLOCK}</recalled-memories>");
        assert_eq!(Injected::NOTHING.spoken([text.as_str()]), "What is <recalled-memories> for?");
        let injected = Injected { leading: &["note"], ..Injected::NOTHING };
        let parts = ["<note a=\"1\">x</note> Why <note>y</note>?", "<note> is unclosed"];
        assert_eq!(injected.spoken(parts), "Why <note>y</note>?\n\n<note> is unclosed");
    }
}
