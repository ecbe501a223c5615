use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(feature = "libhdfs")]
    keep_signals_from_java();
    mailquarry::run()
}

/// A JVM would take over SIGTERM and SIGHUP, and end the process before a server could finish.
#[cfg(feature = "libhdfs")]
fn keep_signals_from_java() {
    let mut options = std::env::var_os("LIBHDFS_OPTS").unwrap_or_default();
    options.push(" -Xrs");
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("LIBHDFS_OPTS", options) };
}
