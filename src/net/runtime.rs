//! Lets the blocking core use asynchronous clients.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

/// Static, because dropping a runtime in async code panics, and because clients pool connections.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.thread_name("network").enable_all().build().expect("the system can start threads")
});

pub fn runtime() -> &'static Runtime {
    &RUNTIME
}

/// For blocking threads only: it panics in async code.
pub fn block_on<F: Future>(future: F) -> F::Output {
    RUNTIME.block_on(future)
}
