//! Reads backtraces as glibc prints them, and names the functions that it cannot.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use goblin::elf::Elf;
use indexmap::IndexMap;

use crate::evidence::Frame;
use crate::stack::elf;

/// Such as `/lib/libc.so.6(pause+0x1a)[0x7f10]`. A program at a fixed address has nothing in the brackets, or none.
fn parse(line: &str) -> Option<Frame> {
    let hex = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let (place, address) = line.strip_suffix(']')?.rsplit_once('[')?;
    let (file, within) = place.trim_end().strip_suffix(')').and_then(|it| it.rsplit_once('(')).unwrap_or((place, ""));
    let (function, offset) = within.rsplit_once('+').unwrap_or(("", address));
    Some(Frame { file: file.into(), function: (!function.is_empty()).then(|| function.into()), offset: hex(offset)? })
}

/// The frames that are not collcheck's. The first line is always one of its own, and the monitor is loaded from /proc.
pub fn frames<'l>(lines: impl IntoIterator<Item = &'l str>, is_from_handler: bool) -> Vec<Frame> {
    let all = Vec::from_iter(lines.into_iter().filter_map(parse));
    let is_own = |frame: &Frame| frame.file == all[0].file || frame.file.starts_with("/proc/");
    let mut runs = all.split(is_own).filter(|run| !run.is_empty());
    // A handler returns through a frame of the system's, and glibc's further out only start threads.
    let innermost = runs.next().into_iter().flatten().skip(is_from_handler.into());
    innermost.chain(runs.filter(|run| !run.iter().all(Frame::is_in_glibc)).flatten()).cloned().collect()
}

/// The functions in the full symbol tables of files, most of which the loader does not know.
#[derive(Default)]
pub struct Symbols(HashMap<String, Vec<(Range<u64>, String)>>);

fn functions_in(file: &Path) -> Option<Vec<(Range<u64>, String)>> {
    // A relative name may have been meant for another folder.
    let bytes = elf::contents(file).ok().filter(|_| file.is_absolute())?;
    let elf = Elf::parse(&bytes).ok()?;
    let functions = elf.syms.iter().filter(|it| it.is_function()).filter_map(|it| {
        Some((it.st_value..it.st_value.saturating_add(it.st_size), elf.strtab.get_at(it.st_name)?.into()))
    });
    Some(functions.collect())
}

impl Symbols {
    pub fn name(&mut self, mut frames: Vec<Frame>) -> Vec<Frame> {
        for frame in frames.iter_mut().filter(|it| it.function.is_none()) {
            let known = self.0.entry(frame.file.clone());
            let known = known.or_insert_with(|| functions_in(Path::new(&frame.file)).unwrap_or_default());
            // A return address lies behind its call, which may be the last thing in a function.
            if let Some((range, name)) = known.iter().find(|(range, _)| range.contains(&frame.offset.saturating_sub(1)))
            {
                (frame.function, frame.offset) = (Some(name.clone()), frame.offset - range.start);
            }
        }
        frames
    }
}

/// Each backtrace once, with all who have it. Threads that spin in the same function count as being in one place.
pub fn shared<T: PartialEq>(all: impl IntoIterator<Item = (T, Vec<Frame>)>) -> Vec<(Vec<T>, Vec<Frame>)> {
    let mut alike: IndexMap<Vec<Frame>, (Vec<T>, Vec<Frame>)> = IndexMap::new();
    for (owner, frames) in all {
        let mut likeness = frames.clone();
        likeness.iter_mut().take(1).filter(|it| it.function.is_some()).for_each(|it| it.offset = 0);
        let (owners, _) = alike.entry(likeness).or_insert((Vec::new(), frames));
        owners.extend((!owners.contains(&owner)).then_some(owner));
    }
    alike.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_frames_of_the_stack_are_kept() {
        let lines = [
            "/bin/collcheck(+0x10)[0x5510]",
            "/lib/libc.so.6(+0x3c050)[0x7f50]",
            "/lib/libc.so.6(pause+0x1a)[0x7f1a]",
            "/proc/7/fd/9(ucp_worker_progress+0x2)[0x7e02]",
            "/a (b)/libucc.so.1(+0x99) [0x7d99]",
            "fixed[0x4011]",
            "not a frame]",
            "/bin/collcheck(+0x20)[0x5520]",
            "/lib/libc.so.6(__libc_start_main+0x85)[0x7f85]",
            "/bin/collcheck(+0x30)[0x5530]",
        ];
        let shown = Vec::from_iter(frames(lines, true).iter().map(Frame::to_string));
        assert_eq!(shown, ["/lib/libc.so.6(pause+0x1a)", "/a (b)/libucc.so.1(+0x99)", "fixed(+0x4011)"]);
        assert_eq!(frames([], true), []);
    }
}
