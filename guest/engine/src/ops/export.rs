use memorandum_bindings::transfer::{ExportReply, ExportRequest};

use super::Reply;
use crate::engine::Engine;
use crate::fault::Fault;
use crate::id::Id;
use crate::index::keys::{FORGOTTEN, RECORDS};
use crate::line::Line;
use crate::record::{Record, View};
use crate::search::Reach;

const PAGE: usize = 200;

impl Engine {
    /// The cursor is the last storage key that was read.
    pub fn export_lines(&mut self, request: &ExportRequest) -> Reply<ExportReply> {
        let (reach, view) = (Reach::new(&request.within)?, View::present(self.now()));
        let after = request.cursor.as_deref().unwrap_or(RECORDS);
        let prefix = [RECORDS, FORGOTTEN].into_iter().find(|prefix| after.starts_with(prefix));
        let prefix =
            prefix.ok_or_else(|| Fault::invalid("`cursor` is not from an earlier reply"))?;
        let page = self.host.storage.scan(prefix, Some(after), PAGE as u32).map_err(Fault::from)?;

        let last = page.entries.get(PAGE - 1).map(|last| last.key.clone());
        let cursor = last.or_else(|| (prefix == RECORDS).then(|| FORGOTTEN.into()));
        let mut reply = ExportReply { lines: Vec::new(), cursor, damaged: 0 };
        for entry in page.entries {
            if let Some(id) = entry.key.strip_prefix(FORGOTTEN).and_then(Id::parse) {
                reply.lines.push(Line::of_forgotten(id).json()?);
                continue;
            }
            match Record::decode(&entry.key, &entry.value)? {
                Some(record) if record.life.is_kept(view.now) && reach.reads(&record) => {
                    reply.lines.push(Line::of_memory(record.show(view))?.json()?);
                }
                Some(_) => {}
                None => reply.damaged += 1,
            }
        }
        Ok(reply)
    }
}
