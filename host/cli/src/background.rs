//! Leaving work to a process that outlives this command.

use std::process::{Command, Stdio};

/// Starts this command again with `--afterwards`, and the same arguments so that it finds the same
/// store. The new process holds none of the caller's pipes, and has its own process group. If it
/// cannot be started, the work waits for the next command.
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

/// Lowers the priority of this process, or on Linux of this thread, to the minimum.
pub fn give_way() {
    #[cfg(unix)]
    rustix::process::nice(19).ok();
}
