//! The `millrace` command.

mod cli;

/// It keeps freed memory and asks for huge pages; page faults are otherwise a large part of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
