//! Leaving work to a process that outlives this command.

use std::process::{Command, Stdio};

/// It has this command's own arguments, so that it finds the same store, and `--afterwards`. It
/// holds none of the caller's pipes, and outlives the caller's process group. If it cannot be
/// started, the work waits for the next command.
pub fn start() {
    let started = std::env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
        command.arg("--afterwards").args(std::env::args_os().skip(1));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn()
    });
    started.inspect_err(|error| tracing::warn!("queued work has to wait: {error}")).ok();
}

/// For that process, or on Linux for a thread: it gives way to all other work.
pub fn give_way() {
    #[cfg(unix)]
    rustix::process::nice(19).ok();
}
