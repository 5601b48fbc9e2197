//! The owner-thread monitor: a shared object that stands in front of libucp and checks which threads use each worker.
//!
//! collcheck's workers open it before the stack, and `collcheck audit` preloads it. It has no dependency, since
//! build.rs compiles it with a bare `rustc`.

mod calls;
mod output;
mod system;
mod workers;
