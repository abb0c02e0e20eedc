//! `memorandum connect`: puts our server, and optionally our hooks, in a client's configuration.

mod capture;
mod check;
mod client;
mod edit;
mod file;
mod hooks;
mod json;
mod permissions;
mod server;
mod setting;
mod toml;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

pub use self::check::check;
use self::client::Client;
use self::edit::Edit;
use self::file::File;
use self::hooks::Dialect;
use self::server::{Server, WORKSPACE};
use self::setting::Setting;
use crate::api::ToolSet;
use crate::flags::duration;

#[derive(clap::Args, Debug)]
pub struct Connect {
    /// The client to connect. Without one, lists the clients on this machine
    #[arg(value_enum)]
    client: Option<Client>,

    /// Show what would change, and change nothing
    #[arg(long, requires = "client")]
    dry_run: bool,

    /// Take the server and its hooks out again. Memories are kept
    #[arg(long, requires = "client")]
    remove: bool,

    /// Also recall when a conversation starts and on each prompt
    #[arg(long, requires = "client")]
    hooks: bool,

    /// Also keep what is said in its conversations, so that later ones can recall it. Implies --hooks
    #[arg(long, requires = "client")]
    capture: bool,

    /// Erase each captured turn this long after it was said, such as 90d; 0 for never
    #[arg(long, value_parser = duration, value_name = "DURATION", requires = "capture")]
    capture_ttl: Option<u64>,

    /// Stop capturing its conversations, and leave the rest connected
    #[arg(long, requires = "client", conflicts_with_all = ["capture", "remove"])]
    no_capture: bool,

    /// Let the client use the read-only tools without asking
    #[arg(long, requires = "client")]
    allow_reads: bool,

    /// Offer only these sets of tools, as in `mcp --tools`
    #[arg(long, value_name = "SET,…", value_parser = tool_sets, requires = "client")]
    tools: Option<String>,
}

fn tool_sets(list: &str) -> Result<String, String> {
    list.split(',').try_for_each(|name| ToolSet::from_str(name, false).map(drop))?;
    Ok(list.into())
}

/// How a client should start this program.
pub struct Launch {
    pub binary: PathBuf,
    /// The user's `--scope`, if given. Empty means no scope.
    pub scope: Option<String>,
    /// Global flags to put before the subcommand, such as `--store PATH`.
    pub options: Vec<String>,
    /// Where the memories are kept, for a person to read.
    pub store: String,
}

impl Launch {
    fn scope_for(&self, client: Client) -> &str {
        self.scope.as_deref().unwrap_or(client.default_scope())
    }

    fn invocation(&self, client: Client, subcommand: &[&str]) -> Result<Server> {
        let binary = std::path::absolute(&self.binary)?;
        let command = binary.to_str().context("this program's path is not UTF-8; move it")?;
        let mut arguments = self.options.clone();
        match self.scope_for(client) {
            "" => {}
            scope if scope.starts_with('-') => arguments.push(format!("--scope={scope}")),
            scope => arguments.extend(["--scope", scope].map(String::from)),
        }
        arguments.extend(subcommand.iter().copied().map(String::from));
        Ok(Server { command: command.to_owned(), arguments, folder: None })
    }

    fn server(&self, client: Client, tools: Option<&str>) -> Result<Setting> {
        // Cursor and VS Code start a user-wide server outside the project, and Cursor ignores
        // `cwd`.
        let is_auto = self.scope_for(client) == "auto";
        let mut subcommand = match client {
            Client::Cursor if is_auto => vec!["--project-dir", WORKSPACE, "mcp"],
            _ => vec!["mcp"],
        };
        let folder = (is_auto && client == Client::VsCode).then_some(WORKSPACE);
        subcommand.extend(tools.into_iter().flat_map(|tools| ["--tools", tools]));
        Ok(Setting::Server(
            client.shape(),
            Server { folder, ..self.invocation(client, &subcommand)? },
        ))
    }

    fn hooks(&self, client: Client, dialect: Dialect, ttl: Option<u64>) -> Result<Setting> {
        let ttl = ttl.map(|seconds| format!("--ttl={seconds}"));
        let words = [Some(dialect.subcommand), ttl.as_deref(), Some(hooks::FLAG)];
        let Server { command, arguments, .. } =
            self.invocation(client, &Vec::from_iter(words.into_iter().flatten()))?;
        // Backslashes would be quoted, and PowerShell does not take a quoted word for a program.
        let command = if cfg!(windows) { command.replace('\\', "/") } else { command };
        let words = std::iter::once(&command).chain(&arguments).map(String::as_str);
        Ok(Setting::Hooks(dialect, shlex::try_join(words)?))
    }
}

impl Connect {
    /// The folder of the client's transcripts, if this run stops their capture.
    pub fn stops_capturing(&self) -> Option<PathBuf> {
        self.client.filter(|_| (self.remove || self.no_capture) && !self.dry_run)?.history().ok()
    }
}

/// `set_up` is called only when a client is really being connected.
pub fn run(
    connect: &Connect,
    launch: &Launch,
    out: &mut dyn Write,
    set_up: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let Some(client) = connect.client else {
        return list(launch, out);
    };
    let edits = edits(connect, launch, client)?;
    // A file that we cannot parse stops the command before any download, and any other change.
    for edit in &edits {
        edit.prepare()?;
    }
    if !connect.dry_run && !connect.remove && !connect.no_capture {
        set_up()?;
    }
    // Make every edit before printing, so that a closed pipe cannot leave the client half
    // connected.
    let reports: Vec<_> = edits.iter().map(|edit| edit.perform(connect.dry_run)).collect();
    for report in reports {
        writeln!(out, "{}", report?)?;
    }

    if !connect.remove && !connect.no_capture {
        let meaning = match launch.scope_for(client) {
            "" => "none, so every project shares its memories",
            "auto" if client == Client::VsCode => {
                "auto, so each repository or folder has its own memories. VS Code then starts the \
                 server only in a window with one folder open"
            }
            "auto" => "auto, so each repository or folder has its own memories",
            name => name,
        };
        let advice = if launch.scope.is_none() { " Choose another with --scope NAME." } else { "" };
        writeln!(out, "Scope: {meaning}.{advice}")?;
        if connect.capture {
            capture::explain(
                client,
                &launch.store,
                capture::ttl(connect.capture_ttl, client),
                out,
            )?;
        }
        if !connect.dry_run {
            writeln!(out, "Restart {}, then ask it to remember something.", client.title())?;
            let has =
                |kind: fn(&Setting) -> bool| edits.iter().any(|it| it.settings.iter().any(kind));
            let has_hooks = has(|it| matches!(it, Setting::Hooks(..)));
            let approvals = client.approvals(has_hooks, has(|it| matches!(it, Setting::Reads(..))));
            approvals.iter().try_for_each(|approval| writeln!(out, "{approval}"))?;
        }
    }
    Ok(())
}

fn edits(connect: &Connect, launch: &Launch, client: Client) -> Result<Vec<Edit>> {
    let mut wanted =
        vec![(client.servers_file()?, launch.server(client, connect.tools.as_deref())?)];
    let hooks = client.hooks()?;
    ensure!(
        hooks.is_some() || !connect.hooks,
        "{} has no hooks; leave out --hooks",
        client.title()
    );
    // Hooks from an earlier run are updated with the server, or they would read another store or
    // scope.
    let mut keep = |path: PathBuf, setting, is_asked: bool| {
        if is_asked || holds(&path, &setting).unwrap_or(false) {
            wanted.push((path, setting));
        }
    };
    if let Some((path, dialect)) = hooks {
        keep(path, launch.hooks(client, dialect, None)?, connect.hooks || connect.capture);
    }
    let (capture, mut stopped) = (client.capture_hooks()?, None);
    ensure!(
        capture.is_some() || !connect.capture,
        "the conversations of {} cannot be captured; leave out --capture",
        client.title()
    );
    if let Some((path, dialect)) = capture {
        let setting = launch.hooks(client, dialect, capture::ttl(connect.capture_ttl, client))?;
        match connect.no_capture {
            true => stopped = Some(Edit { path, settings: vec![setting], remove: true }),
            false => keep(path, setting, connect.capture),
        }
    }
    if let Some(stopped) = stopped {
        return Ok(vec![stopped]);
    }
    if let Some((path, rules)) = client.permissions()? {
        let sets = connect.tools.iter().flat_map(|list| list.split(','));
        let sets: Vec<_> = sets.filter_map(|name| ToolSet::from_str(name, false).ok()).collect();
        // Only on request: a user who allowed one tool in the client may not want them all allowed.
        if connect.allow_reads || connect.remove {
            keep(
                path,
                Setting::Reads(rules, permissions::read_only_tools(&sets)),
                connect.allow_reads,
            );
        }
    }
    // One edit a file, so that its backup is the file as it was.
    let edit = |same: &[(PathBuf, Setting)]| Edit {
        path: same[0].0.clone(),
        settings: same.iter().map(|(_, setting)| setting.clone()).collect(),
        remove: connect.remove,
    };
    Ok(wanted.chunk_by(|a, b| a.0 == b.0).map(edit).collect())
}

fn holds(path: &Path, setting: &Setting) -> Result<bool> {
    setting.is_in(File::read(path)?.text())
}

fn list(launch: &Launch, out: &mut dyn Write) -> Result<()> {
    for &client in Client::value_variants() {
        let path = client.servers_file()?;
        let state = match holds(&path, &launch.server(client, None)?) {
            Ok(true) => "connected",
            Ok(false) if path.exists() || client.folder()?.is_dir() => "found",
            Ok(false) => "not found",
            Err(_) => "unreadable",
        };
        writeln!(out, "{:<16}{state:<12}{}", client.id(), path.display())?;
    }
    writeln!(out, "\nConnect one with: memorandum connect CLIENT")?;
    Ok(())
}
