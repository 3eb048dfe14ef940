//! Has the linker put the functions that every prompt calls side by side. A process then maps a fraction of the binary,
//! which makes it lighter and quicker to start. A function that is missing from the list just stays where it was.
//!
//! To write the list afresh, with valgrind: `CARGO_PROFILE_BENCH_STRIP=false cargo bench -- hot-functions`

use std::env::var;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=hot-functions.ld");
    let is = |name: &str, value: &str| var(name).unwrap_or_default() == value;
    // The default linkers read such a script, but others, such as mold, do not.
    let has_default_linker = is("CARGO_ENCODED_RUSTFLAGS", "") && is("RUSTC_LINKER", "");
    if is("CARGO_CFG_TARGET_OS", "linux") && is("PROFILE", "release") && has_default_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-functions.ld", env!("CARGO_MANIFEST_DIR"));
        // Every start reads all of the relocations, and packed they take far less room.
        if is("CARGO_CFG_TARGET_ENV", "gnu") && var("HOST") == var("TARGET") && glibc_minor() >= Some(36) {
            println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
        }
    }
}

fn glibc_minor() -> Option<u32> {
    let said = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    String::from_utf8(said).ok()?.trim().strip_prefix("glibc 2.")?.parse().ok()
}
