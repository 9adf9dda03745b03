//! Links the command with HDF5's static archive, where the system has one.
//!
//! Debian's shared library brings some thirty others with it, for a network driver that is never
//! used, and loading them takes longer than a small job does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "hdf5")]
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        for argument in static_hdf5().unwrap_or_default() {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

/// The linker's arguments, if pkg-config finds the same library as the bindings did.
#[cfg(feature = "hdf5")]
fn static_hdf5() -> Option<Vec<String>> {
    let library = pkg_config::Config::new().cargo_metadata(false).probe("hdf5").ok()?;
    let headers = std::path::PathBuf::from(std::env::var_os("DEP_HDF5_INCLUDE")?);
    let folder = library.link_paths.first().filter(|_| library.include_paths.contains(&headers))?;
    let archive = Some(folder.join("libhdf5.a")).filter(|archive| archive.exists())?;
    let settings = std::fs::read_to_string(folder.join("libhdf5.settings")).ok()?;
    let needs = settings.lines().find_map(|line| line.trim().strip_prefix("Extra libraries:"))?;
    // The whole archive overrides the shared library, and what is not called is then dropped.
    let archive = format!("-Wl,--whole-archive,{},--no-whole-archive,--exclude-libs=libhdf5.a", archive.display());
    // Debian keeps the archives of the compressors two folders up.
    let compressors = ["libsz.a", "libaec.a", "libz.a"].map(|name| folder.join("../..").join(name));
    let whole = compressors.iter().all(|archive| archive.exists()).then_some(compressors).into_iter().flatten();
    let whole = whole.map(|archive| format!("-Wl,--whole-archive,{},--no-whole-archive", archive.display()));
    Some([archive].into_iter().chain(whole).chain(needs.split_whitespace().map(String::from)).collect())
}
