//! Lists the page's files, for the server to hold.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let page = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../js/page");
    println!("cargo::rerun-if-changed={}", page.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(page)? {
        let path = entry?.path();
        let name = match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
            // These are for the static site.
            "backend.js" | "service-worker.js" => continue,
            "backend-http.js" => "backend.js",
            name if [".html", ".css", ".svg", ".js"].iter().any(|it| name.ends_with(it)) => name,
            _ => continue,
        };
        files.push(format!("({name:?}, include_bytes!({path:?})),"));
    }
    files.sort();
    let list = format!("&[{}]", files.concat());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("page.rs"), list)?)
}
