//! Asks a library's own tool how it was built.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::prefix_of;
use crate::product::Product;

const PATIENCE: Duration = Duration::from_secs(20);

/// It is empty if there is no such tool beside `library`, or that does not answer.
pub async fn build_flags(product: &Product, library: &Path) -> Vec<String> {
    let Some(((tool, argument, starts), prefix)) = product.build_teller.zip(prefix_of(library)) else {
        return Vec::new();
    };
    let mut command = tokio::process::Command::new(prefix.join("bin").join(tool));
    let asked = tokio::time::timeout(PATIENCE, command.arg(argument).stdin(Stdio::null()).kill_on_drop(true).output());
    let Ok(Ok(output)) = asked.await else { return Vec::new() };
    let text = String::from_utf8_lossy(&output.stdout);
    text.lines()
        .filter(|line| starts.iter().any(|it| line.starts_with(it)))
        .map(|it| it.trim_start_matches("# ").into())
        .collect()
}
