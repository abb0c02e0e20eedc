//! One name for all the ways to spell a repository's address.

use url::Url;

/// Such as `example.com/team/shop`, without the user, password, port or protocol. `None` for a path.
pub fn name(address: &str) -> Option<String> {
    // As in `gcrypt::https://…`, a helper may stand before the address.
    let helped = address.split_once("::").filter(|(helper, _)| !helper.contains([':', '/', '[']));
    let address = helped.map_or(address, |(_, address)| address);
    let url = match address.split_once(':') {
        Some((_, rest)) if rest.starts_with("//") => Url::parse(address).ok()?,
        // An scp-style `host:path`. A single letter before the colon is a Windows drive.
        Some((host, path)) if host.len() > 1 && !host.contains('/') => {
            Url::parse(&format!("ssh://{host}/{path}")).ok()?
        }
        _ => return None,
    };
    let host = url.host_str().filter(|_| url.scheme() != "file")?.to_lowercase();
    // Hosts have further names for ssh, and Azure DevOps and Bitbucket add parts to one kind of path.
    let host =
        ["www.", "ssh.", "altssh."].iter().find_map(|it| host.strip_prefix(it)).unwrap_or(&host);
    // Drop anything before an `@`, as it could be a password that the parser missed.
    let path = url.path().rsplit('@').next()?.to_lowercase();
    let mut parts: Vec<&str> = path.split('/').filter(|it| !["", "_git"].contains(it)).collect();
    if let ["v3", _, _, _] | ["scm", _, _] = parts[..] {
        parts.remove(0);
    }
    let path = parts.join("/");
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(&path)))
}

#[cfg(test)]
mod tests {
    use super::name;

    #[test]
    fn every_spelling_of_an_address_has_one_name() {
        for address in [
            "https://example.com/team/shop",
            "https://ann:hunter2@Example.com:8443/Team/Shop.git/",
            "https://www.example.com/scm/team/shop.git?token=abc",
            "git@example.com:team/shop.git",
            "example.com:/team/shop",
            "ssh://git@ssh.example.com:443/team/shop.git",
            "gcrypt::https://ann:hunter2@example.com/team/shop.git",
            "git://example.com/team/shop.git",
        ] {
            assert_eq!(name(address).as_deref(), Some("example.com/team/shop"), "{address}");
        }
        let azure =
            ["git@ssh.dev.test:v3/firm/team/shop", "https://firm@dev.test/firm/team/_git/shop"];
        assert_eq!(azure.map(name), [(); 2].map(|()| Some("dev.test/firm/team/shop".into())));
    }

    #[test]
    fn a_path_has_none() {
        for path in ["/srv/shop.git", "../shop", "./a:b", "C:\\code\\shop", "file:///srv/shop"] {
            assert_eq!(name(path), None, "{path}");
        }
    }
}
