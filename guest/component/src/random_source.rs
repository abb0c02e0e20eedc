//! What libraries get from `getrandom`: hash seeds, and a graph seed that is then overridden.
//!
//! It is constant, because set-up may call no import. Ids and revisions come from `wasi:random`.
#![allow(unsafe_code)]

const FILL: u8 = 0x5a;

fn fill(bytes: &mut [u8]) -> Result<(), getrandom02::Error> {
    bytes.fill(FILL);
    Ok(())
}

getrandom02::register_custom_getrandom!(fill);

/// The hook of getrandom 0.3 and 0.4, whose errors have the same layout.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    bytes: *mut u8,
    length: usize,
) -> Result<(), getrandom03::Error> {
    // SAFETY: getrandom passes a buffer that is valid for writes of `length` bytes.
    unsafe { bytes.write_bytes(FILL, length) };
    Ok(())
}
