//! Tests on the real libraries, which `ci/stacks` installs into `.stacks`. A missing stack fails.

mod audit;
mod bench;
mod conformance;
mod containment;
mod debugging;
#[cfg(feature = "slow")]
mod defects;
mod faults;
#[cfg(feature = "slow")]
mod full;
mod harness;
mod loading;
mod machine;
mod nodes;
mod products;
mod programs;
#[cfg(feature = "slow")]
mod releases;
mod report_files;
mod reproducers;
#[cfg(feature = "slow")]
mod soak;
#[path = "../support/mod.rs"]
mod support;
mod ucx;
mod verdict;
mod workflows;
