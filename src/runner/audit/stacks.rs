//! The backtraces that the monitor leaves: of a misuse, and of every thread when the time is up.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::Pid;

use crate::evidence::Frame;
use crate::protocol::RANK_VARIABLES;
use crate::report::listed_frames;
use crate::runner::backtraces::{self, Symbols};

/// Tells the monitor the number of [`question`].
pub const SIGNAL_VARIABLE: &str = "COLLCHECK_AUDIT_SIGNAL";
const POLL: Duration = Duration::from_millis(10);
const POLLS: u32 = 500;

/// Programs count their real-time signals up from the lowest, and valgrind takes the highest.
pub fn question() -> i32 {
    libc::SIGRTMAX() - 3
}

/// Such as `process 4711 (rank 1)`. `environ` is that process's.
pub fn name_of(process: &str, environ: &Path) -> String {
    let environ = fs::read(environ).unwrap_or_default();
    let environ = String::from_utf8_lossy(&environ);
    let value = |name| environ.split('\0').find_map(|it| it.strip_prefix(name)?.strip_prefix('=')?.parse::<u32>().ok());
    let rank = RANK_VARIABLES.into_iter().find_map(value).map(|rank| format!(" (rank {rank})"));
    format!("process {process}{}", rank.unwrap_or_default())
}

/// A blank line ends a whole one. glibc names the `program` as its command line did.
pub fn read(file: &Path, program: Option<&Path>, is_from_handler: bool) -> Option<Vec<Frame>> {
    let text = fs::read(file).ok().filter(|it| it.ends_with(b"\n\n"))?;
    let mut frames = backtraces::frames(String::from_utf8_lossy(&text).lines(), is_from_handler);
    let is_program =
        |frame: &&mut Frame| !frame.file.is_empty() && !frame.file.starts_with('/') && !frame.file.contains(".so");
    for (frame, program) in frames.iter_mut().filter(is_program).zip(program.into_iter().cycle()) {
        frame.file = program.to_string_lossy().into();
    }
    Some(frames)
}

/// Without the monitor's handler the signal would kill.
fn would_answer(task: &Path) -> bool {
    let status = fs::read_to_string(task.join("status")).unwrap_or_default();
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
    let has_signal = |name| u64::from_str_radix(field(name), 16).is_ok_and(|set| set >> (question() - 1) & 1 == 1);
    has_signal("SigCgt:") && !has_signal("SigBlk:") && field("State:").starts_with(['R', 'S', 'D'])
}

/// Asks each thread of `process`, and returns the files in which the answers will be.
fn ask(process: Pid, folder: &Path) -> Vec<PathBuf> {
    let tasks = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let threads = tasks.filter(|it| would_answer(&it.path())).filter_map(|it| it.file_name().to_str()?.parse().ok());
    let asked = threads.filter(|&thread: &i32| {
        // SAFETY: a bare system call, aimed at a thread of the audited program.
        unsafe { libc::syscall(libc::SYS_tgkill, process.as_raw(), thread, question()) == 0 }
    });
    asked.map(|thread| folder.join(format!("{process}-{thread}.stack"))).collect()
}

/// Where every thread of these processes is, in words. They never run again.
pub async fn of_all(processes: &[Pid], folder: &Path) -> Vec<String> {
    let asked = Vec::from_iter(processes.iter().map(|&process| (process, ask(process, folder))));
    for _ in 0..POLLS {
        if asked.iter().flat_map(|(_, files)| files).all(|file| read(file, None, true).is_some()) {
            break;
        }
        tokio::time::sleep(POLL).await;
    }
    let (mut symbols, mut all, mut silent) = (Symbols::default(), Vec::new(), Vec::new());
    for (process, files) in asked {
        let entry = Path::new("/proc").join(process.to_string());
        let (name, program) =
            (name_of(&process.to_string(), &entry.join("environ")), fs::read_link(entry.join("exe")).ok());
        let main = folder.join(format!("{process}-{process}.stack"));
        if read(&main, None, true).is_none() {
            silent.push(format!("no backtrace of {name}, which is stopped, blocks signals or lacks the monitor"));
        }
        for (file, frames) in files.iter().filter_map(|file| Some((file, read(file, program.as_deref(), true)?))) {
            all.push((*file != main, name.clone(), symbols.name(frames)));
        }
    }
    all.sort_by_key(|(is_further, ..)| *is_further);
    let named = all
        .into_iter()
        .map(|(is_further, name, frames)| (if is_further { format!("a thread of {name}") } else { name }, frames));
    let told = backtraces::shared(named).into_iter();
    told.map(|(owners, frames)| format!("backtrace of {}:{}", owners.join(", "), listed_frames(&frames)))
        .chain(silent)
        .collect()
}
