//! Puts evidence into words.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;
use nix::sys::signal::Signal;

use crate::case::{FailureKind, ThreadMode, human_size};
use crate::evidence::*;
use crate::verdict::Remark;

/// `rank 3`, or `ranks 0-2, 5`.
fn ranks(sorted: &[u32]) -> String {
    numbered(["rank", "ranks"], sorted)
}

fn numbered([one, several]: [&str; 2], sorted: &[u32]) -> String {
    let runs = sorted.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    format!("{} {}", if sorted.len() > 1 { several } else { one }, runs.collect::<Vec<_>>().join(", "))
}

fn signal(number: i32) -> String {
    Signal::try_from(number).map_or(format!("signal {number}"), |it| it.to_string())
}

fn mode(mode: Option<ThreadMode>) -> String {
    mode.map_or("one that does not exist".into(), |it| it.to_string())
}

fn in_round(round: u32) -> String {
    if round > 0 { format!("\nin round {}", round + 1) } else { String::new() }
}

impl Display for Skip {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Skip::NotOffered(reason) | Skip::Limit(reason) | Skip::NoGpu(reason) => out.write_str(reason),
            Skip::Blocked(Culprit::Check(check)) => write!(out, "blocked by {check}"),
            Skip::Blocked(Culprit::Start(case)) => write!(out, "blocked by {case}, whose job does not start"),
            Skip::Blocked(Culprit::Relative(case, kind)) => write!(out, "blocked by the {kind} of {case}"),
            Skip::Blocked(Culprit::Defect(id)) => write!(out, "blocked by the known defect {id}"),
        }
    }
}

impl Display for Remark {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Remark::FellBack => out.write_str("the library fell back to another algorithm"),
            Remark::ExceptAfter(ids) => {
                write!(out, "a job did not shut down after cases of the known defect {}", ids.join(", "))
            }
            Remark::Timed { .. } => out.write_str("it was timed"),
            Remark::Facts(text) | Remark::Caution(text) => out.write_str(text),
        }
    }
}

impl Display for Trouble {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Trouble::SharedMemoryFull { free } => write!(
                out,
                "/dev/shm is down to {}, and UCX wants 16 MiB left free; if another run or program shares it, let \
                 that end first, or start the container with a larger --shm-size",
                human_size(*free)
            ),
            Trouble::TemporaryFolder { path, error } => {
                write!(out, "cannot write in {}: {error}; point TMPDIR at a writable folder with room", path.display())
            }
            Trouble::LoopbackDown => out.write_str("the loopback interface is down; run `ip link set lo up`"),
            Trouble::Refused { error } => write!(out, "{error}; see ulimit -n and -u, or the container's --pids-limit"),
        }
    }
}

impl Display for Breach {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        use Breach::*;
        out.write_str(&match self {
            LeftEarly { team_rank, collective, late } => {
                format!("rank {team_rank} left the {collective} before rank {late} had entered it")
            }
            Answer { what, actual, expected } => format!("{what} is {actual}, expected {expected}"),
            FloatingPointChanged => "the rounding mode or the treatment of subnormal numbers was changed".into(),
            NoTimeout { status, seconds } => format!(
                "a collective that no other rank joined ended with {status}, expected UCC_ERR_TIMED_OUT after {seconds} s"
            ),
            MixedMemoryAccepted => "ucc_collective_init accepted buffers of two memory types".into(),
            NoMemoryHandle => "ucc_mem_map returned UCC_OK and no handle".into(),
            LostCallbackContext => "the user reduction was not given its cb_ctx".into(),
            Promise { call, account } => format!("{call} {account}"),
            ThreadModeDenied { asked, granted } => {
                format!("asked for the thread mode {asked}, and was granted {}", mode(*granted))
            }
            ThreadModeChanged { granted, queried } => {
                format!("MPI_Init_thread granted {granted}, but MPI_Query_thread says {}", mode(*queried))
            }
            MainThreadDenied => "MPI_Is_thread_main denies the thread that called MPI_Init_thread".into(),
            NoWorker => "the context has no UCX worker".into(),
            NoAddress => "the context's attributes hold no address".into(),
            NoBarrier { offered } => format!("the library's attributes offer only {offered:?}"),
            SettingNotPrinted { setting, printed } => format!("the printed configuration lacks `{setting}`:\n{printed}"),
            UnknownSettingAccepted { call } => format!("{call} accepted an unknown setting"),
            TransportUnused { asked, used } if used.is_empty() => {
                format!("the transport {asked} was asked for, and no message was seen on it")
            }
            TransportUnused { asked, used } => format!("the transport {asked} was asked for, and the job used {used}"),
            HostMates { seen, placed } => {
                format!("the library sees ranks {seen:?} on this host, and ranks {placed:?} were placed on it")
            }
            NodeBypassed => "data came from another node, and not over TCP".into(),
            MisuseUnseen => "the monitor did not see a SINGLE context being used from a second thread".into(),
            MisuseTolerated => "this UCX has assertions, but did not abort when a SINGLE context was misused".into(),
        })
    }
}

impl Display for Mismatch {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Mismatch { team_rank, element, actual, expected, .. } = self;
        write!(out, "on rank {team_rank}: element {element} is {actual}, expected {expected}")
    }
}

impl Display for GuardHit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let GuardHit { team_rank, offset, actual, expected, .. } = self;
        let place = match self.place {
            Place::Before => "before the start of",
            Place::Gap => "in a gap of",
            Place::After => "past the end of",
        };
        let (buffer, round) = (if self.in_source { "source" } else { "destination" }, in_round(self.round));
        write!(out, "rank {team_rank} has a write {place} its {buffer}: ")?;
        write!(out, "the byte at offset {offset} is {actual:#04x}, expected {expected:#04x}{round}")
    }
}

impl Display for Exit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Exit::Signal(id) => write!(out, "was killed by {}", signal(id)),
            Exit::Status(status) => write!(out, "exited with status {status}"),
        }
    }
}

impl Display for Frame {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}({}+{:#x})", self.file, self.function.as_deref().unwrap_or_default(), self.offset)
    }
}

/// Each on a new line.
pub fn listed_frames(frames: &[Frame]) -> String {
    match frames {
        [] => "\n  in collcheck's own code".into(),
        _ => frames.iter().map(|frame| format!("\n  {frame}")).collect(),
    }
}

impl Display for Backtrace {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let owners = if self.ranks.is_empty() { "a thread of the library".into() } else { ranks(&self.ranks) };
        write!(out, "backtrace of {owners}:{}", listed_frames(&self.frames))?;
        // That is where a rank rests between its calls of the library.
        let is_outside =
            !self.ranks.is_empty() && !self.frames.is_empty() && self.frames.iter().all(Frame::is_in_glibc);
        out.write_str(if is_outside { "\n  called by collcheck" } else { "" })
    }
}

impl Display for Excerpt {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (first, others) = self.processes.split_first().unwrap_or((&0, &[]));
        match &self.speaker {
            Speaker::Launcher => write!(out, "last output of the launcher"),
            Speaker::Worker => write!(out, "last output of process {first}"),
            Speaker::Wrapper(Period::Start) => write!(out, "the wrapper of process {first} printed at the start"),
            Speaker::Wrapper(Period::Case(case)) => write!(out, "the wrapper of process {first} printed in {case}"),
            Speaker::Wrapper(Period::Shutdown) => write!(out, "the wrapper of process {first} printed at the end"),
        }?;
        if !others.is_empty() {
            write!(out, " (much the same for {})", numbered(["process", "processes"], others))?;
        }
        write!(out, ":\n  {}", self.lines.join("\n  "))
    }
}

fn on_host(scene: &Scene, process: Option<u32>) -> String {
    process.and_then(|it| scene.hosts.get(it as usize)).map_or(String::new(), |host| format!(" on host {host}"))
}

fn sentence(Finding { rank, what }: &Finding, scene: &Scene) -> String {
    use Observation::*;
    let (number, host) = (rank.unwrap_or(0), on_host(scene, *rank));
    match what {
        Mismatch(wrong) => {
            let unwritten = if wrong.unwritten { "\nthe element was never written" } else { "" };
            let found = wrong.expected_at.map(|at| format!("\nthe expected bytes are at byte offset {at}"));
            format!("wrong result {wrong}{unwritten}{}{}", found.unwrap_or_default(), in_round(wrong.round))
        }
        Disagreement { team_rank, element, actual, peer, at_peer } => format!(
            "wrong result on rank {team_rank}: element {element} is {actual}, but rank {peer} has {at_peer}; \
             all ranks must get the same bits"
        ),
        SourceChanged(wrong) => format!("the source was changed {wrong}{}", in_round(wrong.round)),
        GuardHit(hit) => hit.to_string(),
        ArrayChanged { offset } => {
            format!("rank {number} has a write in an array of counts, displacements or types, near its byte {offset}")
        }
        Leak { bytes, descriptors: 0 } => {
            format!("rank {number} loses {bytes} bytes in each round, long after warm-up")
        }
        Leak { descriptors, .. } => format!("rank {number} loses {descriptors} file descriptors in each round"),
        Unreleased { warning } => format!("rank {number} released everything, and UCX warns: {warning}"),
        Status { call, code, text } if text.is_empty() => {
            format!("{call} returned {code}, for which the library has no name")
        }
        Status { call, text, .. } => format!("{call} returned {text}"),
        LateRefusal { reason } => format!("refused a call that it took before: {reason}"),
        Signal { number: id, phase: Some(phase) } => {
            format!("rank {number} crashed with {} while {phase}{host}", signal(*id))
        }
        Signal { number: id, phase: None } => format!("a thread of the library crashed with {}{host}", signal(*id)),
        Vanished { launcher, exit } => {
            let how = exit.map_or("ended, or closed its connection,".into(), |it| it.to_string());
            if *launcher {
                format!("the launcher {how}")
            } else {
                format!("process {number}{host} {how} without a verdict")
            }
        }
        WrapperFailed { exit } => format!("the wrapper of process {number}{host} {exit}"),
        WrapperRanNothing { exit } => {
            format!("the wrapper of process {number}{host} {exit}, and has not run the command that it was given")
        }
        GpuFault { call, code } => format!("the GPU failed: {call} returned {code}"),
        Panic { text } => format!("a fault in collcheck itself, and not in the stack: {text}"),
        Stall { seconds, .. } | Unresponsive { seconds } => format!("no rank made progress for {seconds:.1} s"),
        Growth { budget } => {
            format!("the library's memory grows without bound: the job outgrew the budget of {}", human_size(*budget))
        }
        Breach(breach) => breach.to_string(),
        Misuse { account } => format!("on rank {number}{host}, {account}"),
        WorkerMode { granted, worker } => {
            format!("the library granted {granted}, but the UCX worker beneath it is {worker}")
        }
        Unloadable { library, cause } => format!("cannot load {}: {cause}", library.display()),
        MissingSymbol { name } => format!("the library does not export {name}"),
        Installation { account } | Incompatible { account } => account.clone(),
    }
}

/// The first finding of each kind speaks for the others.
fn sentences(failure: &Failure) -> Vec<String> {
    let mut by_kind: IndexMap<FailureKind, Vec<&Finding>> = IndexMap::new();
    failure.findings().iter().for_each(|it| by_kind.entry(it.what.kind()).or_default().push(it));
    let told = by_kind.iter().map(|(&kind, findings)| {
        let mut failed: Vec<u32> = findings.iter().filter_map(|it| it.rank).collect();
        failed.sort();
        failed.dedup();
        let names_rank = kind <= FailureKind::Crash
            || matches!(findings[0].what, Observation::Misuse { .. } | Observation::WrapperFailed { .. });
        let is_news = kind != FailureKind::Hang && failure.scene.world > 1 && failed.len() > usize::from(names_rank);
        let spread = is_news.then(|| format!("\nfailed on {} of the job", ranks(&failed)));
        sentence(findings[0], &failure.scene) + &spread.unwrap_or_default()
    });
    told.collect()
}

fn whereabouts(scene: &Scene) -> impl Iterator<Item = String> {
    let mut by_state: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    for (rank, state) in &scene.whereabouts {
        let state = match state {
            Whereabouts::In(phase) => phase.to_string(),
            Whereabouts::OutlivedByWrapper => "gone, but the wrapper does not exit".into(),
            Whereabouts::Gone => "gone".into(),
            Whereabouts::Silent => format!("no answer{}, so stopped or cut off", on_host(scene, Some(*rank))),
            Whereabouts::NeverStarted => "never started".into(),
        };
        by_state.entry(state).or_default().push(*rank);
    }
    by_state.into_iter().map(|(state, members)| format!("{}: {state}", ranks(&members)))
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let scene = &self.scene;
        let lead = if scene.moment == Moment::Start { "the job did not start: " } else { "" };
        let mut lines = vec![format!("{lead}{}", sentences(self).join("\nalso: "))];
        // The alternate form is for a caller that has named the trouble itself.
        lines.extend(
            scene
                .trouble
                .iter()
                .filter(|_| !out.alternate())
                .map(|trouble| format!("the machine is at fault: {trouble}")),
        );
        lines.extend(whereabouts(scene));
        lines.extend(scene.backtraces.iter().map(Backtrace::to_string));
        lines.extend(scene.excerpts.iter().map(Excerpt::to_string));
        lines.extend(scene.logs.iter().map(|folder| format!("logs: {}", folder.display())));
        let (count, world) = (scene.after.len(), scene.world);
        let after = scene
            .after
            .first()
            .map(|it| if count == 1 { it.to_string() } else { format!("the {count} cases from {it} on") });
        lines.extend(match (scene.moment, after) {
            (Moment::Shutdown, None) => Some(format!("at the shutdown of a job of {world} ranks that had run no case")),
            (Moment::Shutdown, Some(cases)) => {
                Some(format!("at the shutdown of a job of {world} ranks, after {cases}"))
            }
            (_, after) => after.map(|cases| match &scene.known_alone {
                Some(defect) => {
                    format!("alone it meets the known defect {defect}, and it fails like this after {cases}")
                }
                None => format!("it passes alone, and fails after {cases}"),
            }),
        });
        lines.extend(scene.versions.iter().map(|it| format!("judged by their files, UCC and UCX are {it}")));
        out.write_str(&lines.join("\n"))
    }
}

/// Such as `messaging ob1; transports sm, tcp`. A precision limits the names of each kind. `#` is for parts in use, where all
/// that is known of a plugin is that it was loaded.
impl fmt::Display for Parts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let most = out.precision().unwrap_or(usize::MAX);
        let kinds = self.by_kind().map(|(kind, names)| {
            let shown = Vec::from_iter(names.iter().take(most).map(String::as_str)).join(", ");
            let rest = if names.len() > most { format!(" and {} more", names.len() - most) } else { String::new() };
            let loaded = if kind == "plugins" && out.alternate() { "loaded " } else { "" };
            format!("{loaded}{kind} {shown}{rest}")
        });
        out.write_str(&kinds.collect::<Vec<_>>().join("; "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_listed_as_ranges() {
        assert_eq!(ranks(&[3]), "rank 3");
        assert_eq!(ranks(&[0, 1, 2, 5]), "ranks 0-2, 5");
    }

    #[test]
    fn a_status_without_a_name_is_told_by_its_number() {
        let status = Observation::Status { call: "MPI_Bcast".into(), code: -5, text: String::new() };
        assert_eq!(Failure::only(status).to_string(), "MPI_Bcast returned -5, for which the library has no name");
    }

    #[test]
    fn each_kind_of_finding_is_told_once_with_its_ranks() {
        let status = Observation::Status { call: "MPI_Bcast".into(), code: 15, text: "MPI_ERR_TRUNCATE".into() };
        let crash = Observation::Signal { number: libc::SIGSEGV, phase: Some(Phase::Wait) };
        let findings =
            [(2, crash), (1, status.clone()), (0, status)].map(|(rank, what)| Finding { rank: Some(rank), what });
        assert_eq!(
            Failure::of(findings.into(), Scene { world: 3, ..Scene::default() }).unwrap().to_string(),
            "MPI_Bcast returned MPI_ERR_TRUNCATE\nfailed on ranks 0-1 of the job\n\
             also: rank 2 crashed with SIGSEGV while waiting for completion"
        );
    }
}
