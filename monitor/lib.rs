//! The owner-thread monitor: a shared object that stands in front of libucp and checks which threads use each worker.
//! It also notes what carries the messages.
//!
//! collcheck's workers open it before the stack, and `collcheck audit` preloads it. It has no dependency, since
//! build.rs compiles it with a bare `rustc`.

/// Each argument and result of the functions that it stands in for is an integer or a pointer, and travels as one word.
type Word = usize;

macro_rules! word {
    ($argument:ident) => {
        Word
    };
}

mod backtraces;
mod calls;
mod output;
mod programs;
mod system;
mod traffic;
mod workers;
