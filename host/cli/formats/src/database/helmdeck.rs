//! helmdeck's database, whose values are encrypted.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit};
use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use sha2::{Digest, Sha256};

use crate::date;
use crate::entry::Entry;
use crate::row::{Content, Each, Row};

const KEY_VARIABLE: &str = "HELMDECK_MEMORY_KEY";
const NOT_FACTS: [&str; 4] = ["pack_history", "pipeline_history", "plan_history", "cache"];
const ENTRIES: &str = "
    SELECT namespace, key, value_nonce, fingerprint, category, tags_json, created_at, updated_at,
           expires_at, iif(octet_length(value_ciphertext) <= 4 << 20, value_ciphertext) AS value_ciphertext
    FROM memory_entries ORDER BY rowid";

pub fn read(database: &Connection, each: Each) -> Result<()> {
    let mut entries = database.prepare(ENTRIES).context("this is not a helmdeck database")?;
    let cipher = cipher()?;

    // A wrong key is one mistake, and should not be reported as a refusal of every row.
    let mut opens = true;
    for readable in entries.query_map([], |row| Ok(decrypt(&cipher, row).is_some()))? {
        opens = readable?;
        if opens {
            break;
        }
    }
    ensure!(
        opens,
        "{KEY_VARIABLE} decrypts nothing here; set it to the key that helmdeck ran with"
    );

    let mut rows = entries.query([])?;
    let mut line = 0;
    while let Some(row) = rows.next()? {
        line += 1;
        let content = content(&cipher, row).unwrap_or_else(|| {
            Content::Refused(
                "it is damaged, not text, over 4 MiB or encrypted with another key".into(),
            )
        });
        each(Row { line, owner: row.get("namespace").ok(), folder: None, content })?;
    }
    Ok(())
}

fn cipher() -> Result<Aes256Gcm> {
    let key = std::env::var(KEY_VARIABLE).ok().with_context(|| {
        format!("helmdeck encrypts its memories; set {KEY_VARIABLE} to the key that it ran with")
    })?;
    let cipher = hex::decode(key.trim()).ok().and_then(|key| Aes256Gcm::new_from_slice(&key).ok());
    cipher.with_context(|| format!("{KEY_VARIABLE} must be 64 hex digits"))
}

fn decrypt(cipher: &Aes256Gcm, row: &rusqlite::Row) -> Option<Vec<u8>> {
    let nonce: [u8; 12] = row.get("value_nonce").ok()?;
    let encrypted: Vec<u8> = row.get("value_ciphertext").ok()?;
    cipher.decrypt(&nonce.into(), encrypted.as_slice()).ok()
}

fn content(cipher: &Aes256Gcm, row: &rusqlite::Row) -> Option<Content> {
    let cell = |name: &str| row.get::<_, Option<String>>(name).ok().map(Option::unwrap_or_default);
    let category = cell("category")?;
    if NOT_FACTS.contains(&category.as_str()) {
        return Some(Content::Skipped(format!("`{category}` is helmdeck's own bookkeeping")));
    }
    let expires_at = cell("expires_at")?;
    if date::is_past(&expires_at) {
        return Some(Content::Skipped("it has expired".into()));
    }
    let value = decrypt(cipher, row)?;
    if !hex::encode(Sha256::digest(&value)).starts_with(&cell("fingerprint")?) {
        return None;
    }
    let mut entry = Entry::of_text(str::from_utf8(&value).ok()?);
    entry.set("key", &cell("key")?);
    entry.set("category", &category);
    entry.set("expires_at", &expires_at);
    // Go writes an empty list as `null`.
    entry.set("tags", cell("tags_json")?.trim_start_matches("null"));
    // helmdeck overwrites a key in place, so the value dates from the last update.
    let (created_at, updated_at) = (cell("created_at")?, cell("updated_at")?);
    entry.set("recorded_at", &created_at);
    entry.set("recorded_at", &updated_at);
    if created_at != updated_at {
        entry.keep("created_at", created_at);
    }
    Some(entry.row(0).content)
}
