//! The released Rust API. A program like this one must go on compiling, so lines are only ever added.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use memorandum_runtime::storage::{Change, Failure, Page, Values};
use memorandum_runtime::*;

type Call<Request, Reply> = fn(&mut Sandbox, &Request) -> Result<Reply, Error>;
type Prepared<T> = Result<T, SetupError>;
type Opened = Result<Store, Error>;
type Lent = Arc<dyn Storage>;
type Json = Result<String, Error>;
type Committed = Result<(), Failure>;

const _: Call<StoreRequest, StoreReply> = Sandbox::store;
const _: Call<RecallRequest, RecallReply> = Sandbox::recall;
const _: Call<CorrectRequest, Memory> = Sandbox::correct;
const _: Call<GetRequest, GetReply> = Sandbox::get;
const _: Call<RecentRequest, RecentReply> = Sandbox::recent;
const _: Call<ForgetRequest, ForgetReply> = Sandbox::forget;
const _: Call<OverviewRequest, OverviewReply> = Sandbox::overview;
const _: Call<ContextRequest, ContextReply> = Sandbox::context;
const _: Call<ExportRequest, ExportReply> = Sandbox::export_lines;
const _: Call<ImportRequest, Vec<LineReport>> = Sandbox::import_lines;
const _: Call<[String], Vec<u8>> = Sandbox::embed_lines;
const _: Call<MaintainRequest, MaintainReply> = Sandbox::maintain;
const _: Call<str, Vec<Vec<f32>>> = Sandbox::embed;
const _: fn(&mut Sandbox) -> Result<HealthReply, Error> = Sandbox::health;
const _: fn(&Sandbox) -> usize = Sandbox::memory_grown;
const _: fn(&mut Sandbox, &str, &str, Option<&str>) -> Json = Sandbox::call;
const _: fn(&mut Sandbox) -> Json = Sandbox::describe;

const _: fn(&Setup, Limits) -> Prepared<Runtime> = Runtime::load;
const _: fn(&[u8], Limits) -> Prepared<Runtime> = Runtime::from_component;
const _: fn(&Runtime, Limits) -> Runtime = Runtime::with_limits;
const _: fn(&Runtime, Lent) -> Sandbox = Runtime::sandbox;
const _: fn(Limits) -> (usize, [Duration; 2]) = |l| (l.memory, [l.deadline, l.long_deadline]);

const _: fn(&Setup) -> Prepared<()> = Setup::run;
const _: fn(&Setup) -> Prepared<()> = Setup::check;
const _: fn(&Setup) -> bool = Setup::is_done;
const _: fn(&Setup, bool) -> Prepared<Components> = Setup::components;
const _: fn(Setup) -> (PathBuf, Option<PathBuf>, String) = |s| (s.cache, s.models, s.endpoint);
const _: fn(&Setup, Progress) = |setup, progress| (setup.progress)(progress);
const _: fn(Components) -> [Vec<u8>; 3] = |c| [c.memorandum, c.files, c.wasi];

const _: fn(PathBuf, Option<EncryptionKey>) -> Opened = Store::sqlite;
const _: fn(&str, Option<EncryptionKey>) -> Opened = Store::postgres;
const _: fn(PathBuf, Option<EncryptionKey>) -> Opened = Store::folder;
const _: fn(&Store) = Store::release;
const _: fn(&Store, &str) -> Result<Lent, Error> = Store::namespace;
const _: fn(&str) -> bool = Store::is_namespace_name;
const _: fn(&Store) -> Result<Vec<String>, Error> = Store::namespaces;
const _: fn(&Store) -> Result<Vec<String>, Error> = Store::namespaces_due;
const _: fn(&Store, &str) -> Result<bool, Error> = Store::erase_namespace;
const _: fn(Store, Option<&EncryptionKey>) -> Result<(), Error> = Store::change_key;
const _: fn(&Store) -> bool = Store::is_encrypted;
const _: fn(&Store) -> String = Store::location;
const _: fn(&Store) -> Result<u64, Error> = Store::bytes;
const _: fn([u8; 32]) -> EncryptionKey = EncryptionKey::from;
const _: fn(&str) -> Result<EncryptionKey, Error> = str::parse;
const _: fn(&Away, Change) -> Committed = Away::commit_unless_busy;

const _: fn(String) -> StoreRequest = StoreRequest::new;
const _: fn(String) -> RecallRequest = RecallRequest::new;
const _: fn(String) -> CorrectRequest = CorrectRequest::new;
const _: fn(ErrorCode, String) -> Error = Error::new;
const _: fn(&Counts) -> u32 = Counts::total;

const _: fn(Progress) -> Vec<String> = |progress| match progress {
    Progress::Downloading { file, done, total, .. } => vec![file, format!("{done}/{total}")],
    Progress::NoReranker { cause, .. } => vec![cause],
    Progress::NoModel { name, cause, .. } => vec![name, cause],
    _ => Vec::new(),
};
const _: [Progress; 4] =
    [Progress::Waiting, Progress::Preparing, Progress::Compiling, Progress::Ready];

const _: fn(SetupError) -> (Option<PathBuf>, Vec<String>) = |error| match error {
    SetupError::Download { url, cause, .. } => (None, vec![url, cause]),
    SetupError::Missing { folder, file, url, .. } => (Some(folder), vec![file, url]),
    SetupError::Model { name, cause, .. } => (None, vec![name, cause]),
    _ => (None, Vec::new()),
};
const _: [fn(String) -> SetupError; 2] = [SetupError::WrongHash, SetupError::Component];
const _: fn(std::io::Error) -> SetupError = SetupError::Io;
const _: fn(PathBuf) -> SetupError = SetupError::Damaged;

// The WIT's snapshot holds the fields and cases of these.
const _: Option<(Group, Hit, Kind, Line, Mode, Order)> = None;
const _: Option<(Outcome, Reason, Similar, Status, Verdict, storage::Entry)> = None;

const fn has_default<T: Default>() {}
const fn is_shared<T: Clone + Send + Sync>() {}
const fn is_sent<T: Send>() {}
const fn is_error<T: std::error::Error + Send + Sync>() {}
const _: () = {
    has_default::<(Setup, Limits, GetRequest, RecentRequest, ForgetRequest, OverviewRequest)>();
    has_default::<(ContextRequest, ExportRequest, ImportRequest, MaintainRequest)>();
    is_shared::<(Runtime, Setup, Store, EncryptionKey)>();
    is_sent::<Sandbox>();
    is_error::<Error>();
    is_error::<SetupError>();
};

/// The trait may gain no method that has to be written.
pub struct Away;

impl Storage for Away {
    fn get(&self, _: &[String]) -> Result<Values, Failure> {
        Err(Failure::Unavailable("away".into()))
    }

    fn scan(&self, _: &str, _: Option<&str>, _: u32) -> Result<Page, Failure> {
        Err(Failure::Unavailable("away".into()))
    }

    fn commit(&self, _: Change) -> Result<(), Failure> {
        Err(Failure::Conflict)
    }
}
