use memorandum_bindings::memories::CorrectRequest;
use memorandum_bindings::types::{ErrorCode, Memory};

use super::Reply;
use crate::chain::Direction;
use crate::engine::Engine;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::record::{Record, Seq, Window};
use crate::search::Reach;
use crate::transaction::Transaction;
use crate::{input, screen};

impl Engine {
    pub fn correct(&mut self, request: &CorrectRequest) -> Reply<Memory> {
        self.call(|transaction| {
            let reach = Reach::new(&request.within)?;
            let old = transaction.named("id", &request.id, reach)?;
            if request.force != Some(true) {
                transaction.refuse_if_succeeded(&old, reach)?;
            }
            let seq = match &request.text {
                Some(text) => transaction.succeed(old, text, request)?,
                None => transaction.edit(old, request)?,
            };
            Ok(transaction.current(seq)?.show(transaction.view()))
        })
    }
}

impl Transaction<'_> {
    fn refuse_if_succeeded(&mut self, old: &Record, reach: Reach) -> Result<()> {
        if old.superseded_by.is_empty() && old.life.superseded_at.is_none() {
            return Ok(());
        }
        let later = self.versions(std::slice::from_ref(old), Direction::Later)?;
        let end = later.iter().filter(|version| reach.reads(version)).max_by_key(|version| {
            (version.superseded_by.is_empty(), version.life.recorded_at, version.seq)
        });
        let message = match end {
            Some(end) => format!(
                "{} is already superseded by {}; correct that one, or set `force`",
                old.id, end.id
            ),
            None => format!(
                "{} is already superseded by a memory that is gone; store a new one, or set `force`",
                old.id
            ),
        };
        Err(Fault::new(ErrorCode::AlreadySuperseded, message))
    }

    fn succeed(&mut self, old: Record, text: &str, request: &CorrectRequest) -> Result<Seq> {
        let mut new =
            Record::new(Id::random(&*self.host.entropy), input::text(text)?.to_owned(), self.now);
        (new.key, new.scope, new.category, new.tags) = (old.key, old.scope, old.category, old.tags);
        new.source = input::name("source", &request.source)?;
        new.event_at = input::instant("event_at", &request.event_at)?.or(old.event_at);
        let Window { from, to } = old.life.window;
        let future =
            Window { from: from.filter(|&at| at > self.now), to: to.filter(|&at| at > self.now) };
        new.life.window = input::window(&request.valid_from, &request.valid_to, future)?;
        new.life.expires_at = old.life.expires_at;
        self.amend(&mut new, request)?;

        let seq = self.insert(new);
        self.supersede(old.seq, seq, true)?;
        self.take_key(seq, false)?;
        Ok(seq)
    }

    fn edit(&mut self, old: Record, request: &CorrectRequest) -> Result<Seq> {
        let fixed = [
            ("source", &request.source),
            ("event_at", &request.event_at),
            ("valid_from", &request.valid_from),
            ("valid_to", &request.valid_to),
        ];
        if let Some((field, _)) = fixed.iter().find(|(_, value)| value.is_some()) {
            return Err(Fault::invalid(format!(
                "`{field}` cannot be edited in place; give `text` too, even the same"
            )));
        }
        let CorrectRequest { key, scope, thread, metadata, category, tags, ttl_seconds, .. } =
            request;
        let has_names = [key, scope, thread, metadata, category].iter().any(|name| name.is_some());
        if !has_names && tags.is_none() && ttl_seconds.is_none() {
            return Err(Fault::invalid(
                "nothing to correct; give `text`, `key`, `category`, `tags` or `ttl_seconds`",
            ));
        }
        let mut record = old;
        self.amend(&mut record, request)?;
        if !record.life.is_superseded(self.now)
            && let Some(rival) = self.rivals(&record)?.first()
        {
            return Err(Fault::invalid(format!(
                "{} holds that key; choose another, or give `text` too to replace that memory",
                rival.id
            )));
        }
        self.put(record.clone());
        self.retime_predecessors(&record)?;
        Ok(record.seq)
    }

    /// Applies what both kinds of correction can change, and screens the result.
    fn amend(&self, record: &mut Record, request: &CorrectRequest) -> Result<()> {
        for (field, given, own) in [
            ("key", &request.key, &mut record.key),
            ("scope", &request.scope, &mut record.scope),
            ("thread", &request.thread, &mut record.thread),
        ] {
            if given.is_some() {
                *own = input::name(field, given)?;
            }
        }
        if request.metadata.is_some() {
            record.metadata = input::metadata(request.metadata.as_deref())?;
        }
        if let Some(category) = input::category(&request.category)? {
            record.category = category;
        }
        if let Some(tags) = input::tags(&request.tags)? {
            record.tags = tags;
        }
        if let Some(seconds) = request.ttl_seconds {
            record.life.expires_at = input::expiry(seconds, self.now)?;
        }
        record.sensitive |= request.allow_sensitive == Some(true);
        screen::check(record)
    }
}
