//! Compiles the guests to WebAssembly with a nested cargo, for the library to embed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use miniz_oxide::deflate::compress_to_vec;

const TARGET: &str = "wasm32-unknown-unknown";
const FLAGS: [&str; 2] = ["-Ctarget-feature=+simd128", "--cfg=getrandom_backend=\"custom\""];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["Cargo.lock", "Cargo.toml", "wit", "host/cli/formats/src", "host/js/readers"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    for guest in ["api", "component", "embed", "embed/kernels", "engine", "files", "onnx"] {
        for input in ["src", "Cargo.toml"] {
            println!(
                "cargo::rerun-if-changed={}",
                root.join("guest").join(guest).join(input).display()
            );
        }
    }

    let libraries = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir() {
        println!(
            "cargo::error=Memorandum needs Rust's WebAssembly target. Run: rustup target add {TARGET}"
        );
        return Ok(());
    }

    // OUT_DIR is TARGET/PROFILE/build/CRATE/out. One folder beside the profiles serves them all.
    let target_dir = out.ancestors().nth(4).unwrap_or(&out).join("wasm");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&root).args(["build", "--locked", "--profile", "guest", "--target", TARGET]);
    cargo.args(
        ["component", "onnx", "files", "readers"].map(|it| format!("--package=memorandum-{it}")),
    );
    cargo.arg("--target-dir").arg(&target_dir);
    for (name, _) in env::vars_os() {
        let inherited = [
            "RUSTC_WRAPPER",
            "RUSTC_WORKSPACE_WRAPPER",
            "CARGO_PROFILE_",
            "CARGO_BUILD_",
            "CARGO_FEATURE_",
            "CARGO_CFG_",
        ];
        if inherited.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    if !cargo.env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f")).status()?.success() {
        return Err("the guests did not build".into());
    }

    let built = target_dir.join(TARGET).join("guest");
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    for name in ["component", "onnx"] {
        let guest = fs::read(built.join(format!("memorandum_{name}.wasm")))?;
        hasher.update(&guest);
        fs::write(out.join(format!("{name}.deflated")), compress_to_vec(&guest, 4))?;
    }
    println!("cargo::rustc-env=GUEST_HASH={:032x}", hasher.digest128());
    for name in ["files", "readers"] {
        fs::copy(built.join(format!("memorandum_{name}.wasm")), out.join(format!("{name}.wasm")))?;
    }
    Ok(())
}
