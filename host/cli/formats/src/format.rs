//! The kinds of file that can be imported.

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(not(target_family = "wasm"), derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Native,
    Memorious,
    Memex,
    Helmdeck,
    ServerMemory,
    Mem0,
    McpMemoryService,
    Json,
    Csv,
    Markdown,
    Text,
    ClaudeCode,
    Codex,
    GeminiCli,
    Chatgpt,
    Claude,
}

impl Format {
    /// Whether its rows are the turns of conversations.
    pub fn is_transcript(self) -> bool {
        matches!(
            self,
            Self::ClaudeCode | Self::Codex | Self::GeminiCli | Self::Chatgpt | Self::Claude
        )
    }
}
