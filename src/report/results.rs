//! Reads a results file: one JSON event a line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::digest::Digest;
use super::event::{Event, FORMAT, RunEvent};

const LONGEST_LINE: u64 = 16 << 20;

pub fn read(path: &Path, digest: &mut Digest) -> Result<()> {
    digest.source = path.display().to_string();
    for_each_event(path, |event| digest.add(event))
}

pub fn for_each_event(path: &Path, take: impl FnMut(Event)) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(BufReader::new(file), take).with_context(|| path.display().to_string())
}

/// A torn last line is what a killed run leaves. After an `end` it is all that is left of one more run.
pub fn parse(mut input: impl BufRead, mut take: impl FnMut(Event)) -> Result<()> {
    let (mut line, mut begun, mut ended) = (Vec::new(), false, false);
    for number in 1.. {
        line.clear();
        if input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        match serde_json::from_slice(text) {
            Ok(Event::Run(run)) if run.format != FORMAT => {
                bail!("format {} is unknown; this collcheck reads format {FORMAT}", run.format)
            }
            Ok(event) if begun || matches!(event, Event::Run(_)) => {
                begun = true;
                ended = matches!(event, Event::End(_)) || (ended && matches!(event, Event::Other));
                take(event);
            }
            _ if text.trim_ascii().is_empty() => {}
            Err(_) if begun && input.fill_buf()?.is_empty() => {
                if ended && text.starts_with(b"{") {
                    take(Event::Run(RunEvent::default()));
                }
                break;
            }
            Err(error) if begun => bail!("line {number} is damaged: {error}"),
            _ => break,
        }
    }
    ensure!(begun, "this is no results file: it does not start with a `run` event; write one with --results");
    Ok(())
}
