//! What a case needs of the machine, and whether it can have that.

use std::time::Duration;

use super::options::{BigCountSettings, Options};
use super::spec::JobSpec;
use crate::case::{Api, Case, Flow, Form, Kind, Memory, Params, Tuning, human_size};
use crate::oracle::{Plan, Region};
use crate::product::Product;
use crate::program::{Program, Step, ucp};
use crate::stack::host::Host;

const MIB: u64 = 1 << 20;
/// One UCX worker takes this much of /dev/shm, and as much System V memory.
const SHARED_PER_WORKER: u64 = 4300 << 10;
/// UCX refuses an allocation that would leave less than this in /dev/shm.
pub const SHM_RESERVE: u64 = 16 * MIB;
const FILES_PER_RANK: u64 = 24;
/// A source above this size is mirrored, and then costs about this much.
const MIRRORED: u64 = 128 * MIB;
/// Managed memory is only taken in small amounts, since exhausting it can hang a GPU.
const MOST_MANAGED: u64 = 256 * MIB;
/// Bytes a second, at which a slow machine still touches fresh memory and moves it.
const SLOWEST_RATE: f64 = 200e6;

/// What the poorest host has.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub memory: u64,
    pub shm: u64,
    sysv: u64,
    files: u64,
    hosts: u32,
    /// GiB between the richest host's memory and the poorest's.
    spread: u64,
    big_count: BigCountSettings,
}

/// On the fullest host.
#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    pub memory: u64,
    pub shm: u64,
    /// Bytes in all ranks' buffers.
    pub payload: u64,
    /// Thousands of fragments or pieces pass through the ranks, with no step of theirs to show for it.
    is_laborious: bool,
}

impl Need {
    pub fn is_big(&self) -> bool {
        self.payload > 512 * MIB
    }

    /// Whether a sound library's scratch space could take the case past `budget`.
    pub fn is_heavy(&self, budget: u64) -> bool {
        self.is_big() || self.memory >= budget / 4
    }

    /// How long the ranks may all stand still.
    pub fn patience(&self, timeout: Duration) -> Duration {
        let factor = if self.is_laborious { 4 } else { 1 };
        factor * timeout + Duration::from_secs_f64(self.payload as f64 / SLOWEST_RATE)
    }
}

impl Budget {
    pub fn new(hosts: &[Host], options: &Options) -> Self {
        let least = |of: fn(&Host) -> u64| hosts.iter().map(of).min().unwrap_or(0);
        let (free, most_free) = (least(|it| it.memory_free), hosts.iter().map(|it| it.memory_free).max().unwrap_or(0));
        Budget {
            // Asking for more than there is would end with the kernel killing something.
            memory: options
                .memory
                .map_or(free / 100 * options.big_count.memory_percent, |asked| asked.min(free / 100 * 95)),
            shm: least(|it| it.shm_free),
            sysv: least(|it| if it.sysv_segment < SHARED_PER_WORKER { 0 } else { it.sysv_free }),
            files: least(|it| it.open_files),
            hosts: hosts.len() as u32,
            spread: (most_free - free) >> 30,
            big_count: options.big_count,
        }
    }

    pub fn need(&self, case: &Case, spec: &JobSpec, product: &Product) -> Need {
        let (params, kind) = (&case.params, case.kind());
        let per_host = |ranks: u32| match spec.spread.nodes {
            _ if spec.processes() == 1 || self.hosts == 1 => u64::from(ranks),
            1 => ranks.div_ceil(self.hosts).into(),
            _ => spec.spread.sizes().into_iter().max().unwrap_or(1).min(ranks).into(),
        };
        let (payload, real, scratch) = match (case.api(), kind) {
            (Api::Ucp, _) => of_ucp(case),
            (_, Kind::Program) => of_program(case),
            (api, _) => buffers(params, api, kind),
        };
        let copies = u64::from(params.in_flight.max(params.teams));
        let inflated = self.big_count.inflation.map_or(real + scratch, |factor| (real as f64 * factor) as u64);
        let workers = per_host(params.world) * if kind == Kind::ContextConcurrent { 2 } else { 1 };
        Need {
            memory: per_host(params.world) * product.memory_per_rank
                + (inflated / u64::from(params.ranks)).saturating_mul(per_host(params.ranks) * copies),
            shm: workers * SHARED_PER_WORKER,
            payload: payload.saturating_mul(copies),
            is_laborious: is_laborious(params, product),
        }
    }

    /// What jobs may share of /dev/shm.
    pub fn shm_for_jobs(&self) -> u64 {
        self.shm.saturating_sub(SHM_RESERVE)
    }

    /// Why the case cannot run here, and what would let it.
    pub fn objection(&self, case: &Case, need: &Need) -> Option<String> {
        let Params { world, form, src, dst, .. } = case.params;
        let big = self.big_count;
        let files = FILES_PER_RANK * u64::from(world) + 64;
        Some(if need.shm > self.shm_for_jobs() {
            let (wanted, free) = (need.shm + SHM_RESERVE, self.shm / MIB);
            let granted = (2 * wanted / MIB).next_power_of_two();
            format!(
                "{world} ranks need {} of /dev/shm and {free} MiB is free; start the container with --shm-size={granted}m",
                human_size(wanted)
            )
        } else if need.shm > self.sysv {
            format!(
                "{world} ranks need {} of System V memory; raise kernel.shmall and kernel.shmmax with --sysctl",
                human_size(need.shm)
            )
        } else if files > self.files {
            format!(
                "{world} ranks need {files} open files and {} are allowed; use ulimit -n, or --ulimit nofile={files}",
                self.files
            )
        } else if need.memory > self.memory {
            let wanted = need.memory.div_ceil(1 << 30);
            format!(
                "needs {wanted} GiB of memory and the budget is {}; use --memory {wanted}G where that is free",
                human_size(self.memory)
            )
        } else if need.is_big() && form != Form::Blocking && !big.nonblocking {
            "BIGCOUNT_ENABLE_NONBLOCKING is 0".into()
        } else if need.is_big() && big.memory_diff.is_some_and(|allowed| self.spread > allowed) {
            format!("the hosts' memory differs by {} GiB, more than BIGCOUNT_MEMORY_DIFF allows", self.spread)
        } else if [src, dst].contains(&Memory::Managed) && need.payload > MOST_MANAGED {
            format!("managed memory is limited to {} a case", human_size(MOST_MANAGED))
        } else {
            return None;
        })
    }
}

fn is_laborious(params: &Params, product: &Product) -> bool {
    let is_packed = params.element.is_derived() || params.element.is_padded_pair();
    // One message may hold the blocks of all ranks.
    let elements = params.count.saturating_mul(params.ranks.into());
    params.tuning == Tuning::ManyFragments || (product.packs_slowly && is_packed && elements >= 10_000)
}

/// An eager message that is not expected yet, or comes in fragments, is kept whole inside the library.
fn of_ucp(case: &Case) -> (u64, u64, u64) {
    let script = ucp::script(case.kind(), &case.params).unwrap_or_default();
    let (mut payload, mut real, mut scratch) = (0, 0, 0);
    for it in &script.operations {
        let is_mirrored = it.is_source() && !it.has(ucp::Word::Allocated);
        payload += it.room;
        real += if is_mirrored { it.room.min(MIRRORED / 2 * it.piece_count()) } else { it.room };
        scratch += if it.step.verb.sends() { it.room } else { 0 };
    }
    let windows: u64 = script.windows.iter().flatten().map(|it| it.len).sum();
    (payload + windows, real + windows, scratch)
}

/// The same for all steps together, since each has buffers of its own.
fn of_program(case: &Case) -> (u64, u64, u64) {
    let Ok(program) = Program::of(case.api(), case.kind(), &case.params) else { return (0, 0, 0) };
    let of_step = |step: &Step| {
        let (ranks, kind) =
            if step.verb.is_message() { (1, Kind::Transfer) } else { (program.world, Kind::Collective) };
        buffers(&Params { ranks, root: 0, ..step.params }, case.api(), kind)
    };
    let each = program.steps().filter(|step| step.verb.moves_data()).map(of_step);
    each.fold((0, program.buffered_bytes(), 0), |all, it| (all.0 + it.0, all.1 + it.1, all.2 + it.2))
}

/// Over all ranks: the bytes in buffers, those of them that take real memory, and a guess at the library's scratch space.
fn buffers(params: &Params, api: Api, kind: Kind) -> (u64, u64, u64) {
    let ranks = u64::from(params.ranks);
    let block = params.count.saturating_mul(2 * params.element.size() as u64);
    // A bound is enough for small cases, and spares planning every rank of each.
    let bound = block.saturating_mul(2 * ranks * if kind == Kind::Transfer { 1 } else { ranks });
    if bound < 64 * MIB || !kind.runs_collective() {
        return (bound, bound, 0);
    }
    let (mut payload, mut real, mut largest) = (0, 0, 0);
    for plan in (0..params.ranks).map(|rank| Plan::new(params, api, rank)) {
        let [src, dst] = [&plan.src, &plan.dst].map(|region| region.as_ref().map_or(0, Region::touched_bytes));
        let mirrored = params.src == Memory::Host && plan.send.shape.is_dense();
        payload += src + dst;
        real += dst + if mirrored { src.min(MIRRORED / 2 * plan.send.blocks.len() as u64) } else { src };
        largest = largest.max(src.max(dst));
    }
    let scratch = match params.collective.flow() {
        _ if params.collective.reduces() => largest / 2 * ranks,
        Flow::Gather | Flow::Scatter if ranks > 3 => largest / 2,
        Flow::Alltoall if params.in_place => largest,
        _ => 0,
    };
    (payload, real, scratch)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Element::*;
    use crate::product::{MPICH, OPEN_MPI};

    #[test]
    fn mpich_gets_more_time_for_many_elements_that_it_has_to_pack() {
        let asks =
            |product, element, count| is_laborious(&Params { element, count, ranks: 4, ..Params::DEFAULT }, product);
        for element in [Vector, DoubleInt, LongInt, ShortInt] {
            assert!(asks(&MPICH, element, 2500), "{element:?}");
            assert!(!asks(&MPICH, element, 2499) && !asks(&OPEN_MPI, element, 2500), "{element:?}");
        }
        for element in [Float64, TwoInt, FloatInt] {
            assert!(!asks(&MPICH, element, 2500), "{element:?}");
        }
    }
}
