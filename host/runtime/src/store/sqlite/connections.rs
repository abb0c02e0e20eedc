//! Connections to whichever file is at the store's path now.
//!
//! SQLite follows an open file when it is removed or replaced, and pairs a write-ahead log with a
//! database by name alone. So each use checks that the path still leads to the same file, and the
//! log is emptied whenever the connections are let go.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, ffi};

use crate::store::backend::Attempt;

pub const PATIENCE: Duration = Duration::from_secs(30);
const SIDE_FILES: [&str; 2] = ["-wal", "-shm"];

const GONE: &str = "the store has been removed; put it or a backup there, or start Memorandum again for an empty one";
const REPLACED: &str = "the store was replaced or removed during the call; try again";

/// A device and an inode. Windows lets nobody replace a file that SQLite has open.
type FileId = (u64, u64);

fn identity(path: &Path) -> std::io::Result<FileId> {
    let file = fs::metadata(path)?;
    #[cfg(unix)]
    return Ok((
        std::os::unix::fs::MetadataExt::dev(&file),
        std::os::unix::fs::MetadataExt::ino(&file),
    ));
    #[cfg(not(unix))]
    return Ok((0, u64::from(file.is_file())));
}

pub struct Connections {
    pub path: PathBuf,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    /// The database file that the connections have open, and (`sides`) its WAL and index files.
    file: Option<FileId>,
    sides: [Option<FileId>; 2],
    idle: Vec<Connection>,
    busy: usize,
}

impl Connections {
    pub fn new(path: PathBuf) -> Self {
        Self { path, open: Mutex::default() }
    }

    /// Runs `work` on an idle connection, or on a new one after calling `prepare` on it.
    pub fn with<T>(
        &self,
        prepare: impl Fn(&mut Connection) -> Attempt<()>,
        work: impl FnOnce(&mut Connection) -> Attempt<T>,
    ) -> Attempt<T> {
        let (file, reused) = {
            let mut open = self.follow_path();
            let file = identity(&self.path).map_err(|error| match error.kind() {
                ErrorKind::NotFound => GONE.into(),
                _ => error.to_string(),
            })?;
            (open.file, open.busy) = (Some(file), open.busy + 1);
            (file, open.idle.pop())
        };
        let connection = reused.map_or_else(|| self.connect(file, prepare), |it| Ok((it, true)));
        let result = connection.and_then(|(mut connection, is_shared)| {
            Ok((work(&mut connection)?, is_shared.then_some(connection)))
        });
        let mut open = self.follow_path();
        open.busy -= 1;
        if open.file != Some(file) {
            return Err(REPLACED.into());
        }
        let (reply, connection) = result?;
        open.idle.extend(connection);
        Ok(reply)
    }

    /// Checkpoints the log and closes the idle connections, without waiting. If other programs have
    /// the store open, the last to leave finishes the checkpoint.
    pub fn release(&self) {
        let idle = std::mem::take(&mut self.follow_path().idle);
        let has_log = fs::metadata(self.side(SIDE_FILES[0])).is_ok_and(|log| log.len() > 0);
        if let Some(connection) = idle.first().filter(|_| has_log) {
            empty_log(connection, Duration::ZERO).ok();
        }
    }

    /// Drops the connections if their file is no longer at the path. Its log is removed too, so
    /// that it is not replayed into the new file.
    fn follow_path(&self) -> MutexGuard<'_, Open> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if open.file.is_some() && open.file != identity(&self.path).ok() {
            // Compare inodes only while we hold the side files open. After that, their numbers may
            // have been reused.
            let is_held = open.busy > 0 || !open.idle.is_empty();
            for (ending, ours) in SIDE_FILES.into_iter().zip(open.sides) {
                if is_held && ours.is_some() && identity(&self.side(ending)).ok() == ours {
                    fs::remove_file(self.side(ending)).ok();
                }
            }
            *open = Open { busy: open.busy, ..Open::default() };
        }
        open
    }

    /// The path of a side file. SQLite keeps them beside the target of a symbolic link.
    fn side(&self, ending: &str) -> PathBuf {
        let mut side = fs::canonicalize(&self.path).unwrap_or(self.path.clone()).into_os_string();
        side.push(ending);
        side.into()
    }

    /// Returns a connection, and whether others can work beside it.
    fn connect(
        &self,
        file: FileId,
        prepare: impl Fn(&mut Connection) -> Attempt<()>,
    ) -> Attempt<(Connection, bool)> {
        // Opening a read-only database leaves read-only side files, which would block writes even
        // after the database is made writable.
        let (rights, sides) =
            (fs::metadata(&self.path)?.permissions(), SIDE_FILES.map(|it| self.side(it)));
        for side in sides.iter().filter(|_| !rights.readonly()) {
            if fs::metadata(side).is_ok_and(|file| file.permissions().readonly()) {
                fs::set_permissions(side, rights.clone())?;
            }
        }
        let connect = |locking| {
            let mut connection = open(&self.path, locking)?;
            prepare(&mut connection).map(|()| connection)
        };
        let connected = match connect("NORMAL") {
            // A full disk has no room for the shared index. In exclusive mode, SQLite keeps it in
            // memory.
            Err(error) if extended_code(&*error) == Some(ffi::SQLITE_IOERR_SHMSIZE) => {
                (connect("EXCLUSIVE")?, false)
            }
            connection => (connection?, true),
        };
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if open.file == Some(file) {
            open.sides = sides.map(|side| identity(&side).ok());
        }
        Ok(connected)
    }
}

pub fn open(path: &Path, locking: &str) -> Attempt<Connection> {
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    // `fullfsync` is what makes a sync durable on macOS. Temporary tables stay off the disk.
    connection.execute_batch(&format!(
        "PRAGMA locking_mode = {locking}; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216;"
    ))?;
    Ok(connection)
}

/// Writes the log into the file and truncates it. Returns false if others still need it.
pub fn empty_log(connection: &Connection, patience: Duration) -> Attempt<bool> {
    connection.busy_timeout(patience)?;
    let is_busy =
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(PATIENCE)?;
    Ok(!is_busy?)
}

pub fn extended_code(error: &(dyn std::error::Error + 'static)) -> Option<i32> {
    error.downcast_ref().and_then(rusqlite::Error::sqlite_extended_error_code)
}
