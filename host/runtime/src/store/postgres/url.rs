//! A `postgres://` URL, completed as libpq would: from a service file, the environment and the password file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fmt, fs};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::password_file;
use crate::private_files;
use crate::store::backend::Answer;

const VARIABLES: [(&str, &str); 17] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
];
/// The parameters that name a file, and where each is looked for under the home folder.
const FILES: [(&str, &str); 4] = [
    ("passfile", ".pgpass"),
    ("sslrootcert", ".postgresql/root.crt"),
    ("sslcert", ".postgresql/postgresql.crt"),
    ("sslkey", ".postgresql/postgresql.key"),
];
/// Where Debian and Red Hat keep the socket. PostgreSQL's own build has it in `/tmp`.
const SOCKETS: &str = "/var/run/postgresql";
const PORT: &str = "5432";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// A database's connection parameters. They display as a URL that needs no environment, and
/// includes the password.
#[derive(Clone)]
pub struct DatabaseUrl(BTreeMap<String, String>);

impl FromStr for DatabaseUrl {
    type Err = String;

    fn from_str(url: &str) -> Answer<Self> {
        let mut this = Self(BTreeMap::new());
        this.read(url)
            .ok_or("the URL is not postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE")?;
        if let Some(service) = this.0.remove("service").or_else(|| variable("PGSERVICE")) {
            this.read_service(&service)?;
        }
        for (name, source) in VARIABLES {
            this.fall_back(name, variable(source));
        }
        for (name, _) in FILES {
            if let Some(path) = this.0.get_mut(name).filter(|path| *path != "system") {
                let absolute = std::path::absolute(&*path).map_err(|error| error.to_string())?;
                *path = absolute.display().to_string();
            }
        }
        let nearby = match Path::new(SOCKETS).is_dir() {
            true => SOCKETS,
            false if cfg!(unix) => "/tmp",
            false => "localhost",
        };
        this.fall_back("host", Some(this.get("hostaddr").unwrap_or(nearby).into()));
        this.fall_back("port", Some(PORT.into()));
        this.fall_back("user", whoami::username().ok());
        this.fall_back("dbname", this.get("user").map(String::from));
        Ok(this)
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl DatabaseUrl {
    /// Parsed by hand, as a general URL parser takes neither several hosts nor a socket's folder.
    fn read(&mut self, url: &str) -> Option<()> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8().ok().map(String::from);
        let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"))?;
        // People leave `/` and `?` unescaped in a password, and `@` in a parameter.
        let is_login = |(login, _): &(&str, &str)| {
            let query = login
                .split_once('/')
                .map_or(login.strip_prefix('?'), |it| Some(it.1.split_once('?')?.1));
            !query.is_some_and(|query| query.contains('='))
        };
        let (login, rest) = rest.split_once('@').filter(is_login).unwrap_or(("", rest));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        for parameter in query.split('&').filter(|it| !it.is_empty()) {
            let (name, value) = parameter.split_once('=')?;
            self.0.insert(decoded(name)?, decoded(value)?);
        }
        self.0.retain(|_, value| !value.is_empty());

        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, dbname) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<&str>, Vec<&str>) = (servers.split(','))
            .map(|it| it.rsplit_once(':').filter(|_| !it.ends_with(']')).unwrap_or((it, "")))
            .map(|(host, port)| (host.trim_matches(['[', ']']), port))
            .unzip();
        let ports = if ports.concat().is_empty() { String::new() } else { ports.join(",") };
        let parts = [user, password, &hosts.join(","), &ports, dbname];
        for (name, value) in ["user", "password", "host", "port", "dbname"].into_iter().zip(parts) {
            self.fall_back(name, Some(decoded(value)?));
        }
        Some(())
    }

    fn read_service(&mut self, service: &str) -> Answer<()> {
        let named = variable("PGSERVICEFILE").map(PathBuf::from);
        let path =
            named.or_else(|| Some(dirs::home_dir()?.join(".pg_service.conf"))).unwrap_or_default();
        let text =
            fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let (heading, mut lines) = (format!("[{service}]"), text.lines().map(str::trim));
        lines
            .find(|line| *line == heading)
            .ok_or(format!("{} has no {heading}", path.display()))?;
        let own = lines.take_while(|line| !line.starts_with('[')).filter(|it| !it.starts_with('#'));
        for (name, value) in own.filter_map(|line| line.split_once('=')) {
            self.fall_back(name.trim(), Some(value.trim().into()));
        }
        Ok(())
    }

    fn fall_back(&mut self, name: &str, value: Option<String>) {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.0.entry(name.into()).or_insert(value);
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The file that a parameter names, or else the usual one if it is there.
    pub(super) fn file(&self, name: &str) -> Option<PathBuf> {
        let usual = || Some(dirs::home_dir()?.join(FILES.iter().find(|it| it.0 == name)?.1));
        self.get(name).map(PathBuf::from).or_else(|| usual().filter(|path| path.exists()))
    }

    /// A copy of this URL for each of its hosts, in order.
    pub(super) fn servers(&self) -> impl Iterator<Item = Self> {
        let list = |name| self.get(name).unwrap_or_default().split(',');
        let ports = list("port").map(|port| if port.is_empty() { PORT } else { port }).cycle();
        let servers = list("host").zip(list("hostaddr").cycle()).zip(ports);
        servers.map(|((host, address), port)| {
            let mut one = self.clone();
            let own = [("host", host), ("hostaddr", address), ("port", port)];
            one.0.extend(own.map(|(name, value)| (name.into(), value.into())));
            one.0.retain(|_, value| !value.is_empty());
            one
        })
    }

    /// What names the database for people, with no password.
    pub fn location(&self) -> String {
        let first = self.servers().next();
        let [host, port, dbname] = ["host", "port", "dbname"]
            .map(|name| first.as_ref().and_then(|it| it.get(name)).unwrap_or_default());
        format!("postgres://{host}:{port}/{dbname}")
    }

    /// What tells this store from another. Each user, or `search_path`, may have its own schema.
    pub fn identity(&self) -> String {
        let [user, options] = ["user", "options"].map(|name| self.get(name).unwrap_or_default());
        format!("{} {user} {options}", self.location())
    }

    /// The same database, with any password left to a password file that `write_password` fills.
    pub fn with_password_in(&self, file: &Path) -> Self {
        let mut url = self.clone();
        if url.0.remove("password").is_some() {
            url.0.insert("passfile".into(), file.display().to_string());
        }
        url
    }

    /// Writes the password to a file that only its owner can read.
    pub fn write_password(&self, file: &Path) -> std::io::Result<()> {
        let Some(line) = self.get("password").map(password_file::line) else { return Ok(()) };
        private_files::write_whole(file, |file| std::io::Write::write_all(file, line.as_bytes()))
    }

    /// The driver's configuration, without TLS, which is set separately. The URL must have a single
    /// host.
    pub(super) fn config(&self) -> Result<tokio_postgres::Config, tokio_postgres::Error> {
        let is_ours = |name: &str| name == "sslmode" || FILES.iter().any(|it| it.0 == name);
        // The driver has no GSSAPI, which only `require` insists on.
        let is_moot = |name: &str, value: &str| name == "gssencmode" && value != "require";
        let quoted = |(name, value): (&String, &String)| {
            let value = match (&**name, &**value) {
                ("target_session_attrs", "primary") => "read-write",
                ("target_session_attrs", "standby") => "read-only",
                ("target_session_attrs", "prefer-standby") => "any",
                (_, value) => value,
            };
            format!("{name}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"))
        };
        let known = self.0.iter().filter(|(name, value)| !is_ours(name) && !is_moot(name, value));
        let mut config: tokio_postgres::Config = known.map(quoted).collect::<String>().parse()?;
        if let Some(password) =
            self.get("password").is_none().then(|| self.filed_password()).flatten()
        {
            config.password(password);
        }
        Ok(config)
    }

    fn filed_password(&self) -> Option<String> {
        let host = self.get("host").filter(|host| ![SOCKETS, "/tmp"].contains(host));
        let wanted = [
            host.unwrap_or("localhost"),
            self.get("port")?,
            self.get("dbname")?,
            self.get("user")?,
        ];
        password_file::find(&password_file::read(&self.file("passfile")?)?, wanted)
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters = self
            .0
            .iter()
            .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED)));
        write!(f, "postgres://?{}", parameters.collect::<Vec<_>>().join("&"))
    }
}
