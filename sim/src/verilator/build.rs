//! Compiles Verilog to a shared library, once for each user.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

const HARNESS: &str = include_str!("harness.cpp");

/// rust-hdl's literals are 32 bits wide, and it puts all of a module's logic in one block, which looks
/// like a loop through the modules inside it. Other versions of Verilator may warn of more.
const FLAGS: &str = "--cc --exe --build -j 0 -O3 --x-assign fast --noassert -Wno-fatal -Wno-WIDTH -Wno-UNOPTFLAT \
                     -CFLAGS -fPIC -LDFLAGS -shared -MAKEFLAGS OPT_FAST=-O2 -MAKEFLAGS OPT_GLOBAL=-O1 \
                     -o model top.v harness.cpp";

/// The version of the installed Verilator.
///
/// # Errors
/// Says which package to install.
pub fn version() -> Result<String, String> {
    verilator(Command::new("verilator").arg("--version"))
}

/// The library for these sources. It appears whole or not at all, and callers who want the same one
/// wait for the first to build it.
pub(super) fn library(verilog: &str, pins: &str) -> Result<PathBuf, String> {
    let digest = Sha256::digest([&version()?, std::env::consts::ARCH, FLAGS, HARNESS, pins, verilog].join("\0"));
    let name: String = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    let folder = dirs::cache_dir().ok_or("there is no cache folder; set XDG_CACHE_HOME")?.join("millrace/verilator");
    let path = folder.join(name).with_extension(std::env::consts::DLL_EXTENSION);
    if path.exists() {
        return Ok(path);
    }
    let turn = fs::create_dir_all(&folder).and_then(|()| File::create(path.with_extension("lock")));
    let _turn = turn.and_then(|file| file.lock().map(|()| file)).map_err(unwritable(&folder))?;
    if path.exists() {
        return Ok(path);
    }

    // Not in the cache, because Verilator's makefiles refuse a path with a space, as a home folder may have.
    let work = tempfile::tempdir().map_err(unwritable(&std::env::temp_dir()))?;
    for (name, text) in [("top.v", verilog), ("harness.cpp", HARNESS), ("pins.h", pins)] {
        fs::write(work.path().join(name), text).map_err(unwritable(work.path()))?;
    }
    // An outer `make` would pass its own flags down.
    verilator(Command::new("verilator").args(FLAGS.split_whitespace()).current_dir(&work).env_remove("MAKEFLAGS"))?;
    let install = || {
        let mut staged = NamedTempFile::new_in(&folder)?;
        io::copy(&mut File::open(work.path().join("obj_dir/model"))?, &mut staged)?;
        staged.as_file().sync_all()?;
        Ok(staged.persist(&path).map(drop)?)
    };
    install().map_err(unwritable(&folder))?;
    Ok(path)
}

fn unwritable(folder: &Path) -> impl Fn(io::Error) -> String {
    move |cause| format!("cannot write in {}: {cause}", folder.display())
}

/// Runs Verilator, and gives what it printed.
fn verilator(command: &mut Command) -> Result<String, String> {
    let output =
        command.output().map_err(|cause| format!("cannot run verilator ({cause}); install the package verilator"))?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(format!(
            "the Verilog did not compile, for which verilator needs the packages g++ and make:\n{}",
            errors.trim()
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
