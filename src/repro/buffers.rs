//! The buffers of a C program for UCC or MPI: their names, their memory, and how they are filled and checked.

use indexmap::{IndexMap, IndexSet};

use super::focus::Focus;
use super::spans::{Deed, Places, Target, spans};
use super::text::{Statement, by_rank, list};
use super::values::{Values, contributors, may_count, words};
use crate::calls::{Act, Load, Script};
use crate::case::{Element, Flat, Memory, Params};
use crate::evidence::Observation;
use crate::oracle::{Content, Direction, Pattern, Reduction, Region, Shape, Tiles};

/// Bytes at each end of a buffer, as the templates make it.
const SPARE: u64 = 1024;
/// A larger buffer gets no twin with the expected bytes, and is not painted if it is mostly gaps.
const LARGE: u64 = 1 << 26;
/// Up to this many items of a buffer are written as numbers.
const FEW: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Given,
    /// What the given one has to look like.
    Expected,
    OnGpu,
}

pub struct Buffers<'s> {
    focus: Focus<'s>,
    /// One for each rank of the job.
    scripts: &'s [Script],
    /// Those whose data some rank receives. Each shifts the data by its place here.
    stamps: IndexSet<u32>,
    values: Vec<Values>,
    values_of_load: IndexMap<u32, usize>,
    /// The load, and whether it is the source.
    used: IndexSet<(u32, bool, Role)>,
}

fn direction(is_source: bool) -> Direction {
    if is_source { Direction::Send } else { Direction::Recv }
}

fn is_sparse(region: &Region) -> bool {
    region.bytes() > LARGE && region.bytes() > 4 * region.touched_bytes()
}

impl<'s> Buffers<'s> {
    pub fn new(scripts: &'s [Script], focus: Focus<'s>, seed: u64, salt: u64) -> Self {
        let mut it = Buffers {
            focus,
            scripts,
            stamps: <_>::default(),
            values: Vec::new(),
            values_of_load: <_>::default(),
            used: <_>::default(),
        };
        for (rank, script) in scripts.iter().enumerate().filter(|_| focus.checks_data()) {
            let stamps = Vec::from_iter(script.acts().filter_map(|act| match act {
                Act::Check { load, stamp } if focus.checks_source() || it.load(rank, *load)?.plan.dst.is_some() => {
                    Some(*stamp)
                }
                _ => None,
            }));
            it.stamps.extend(stamps);
        }
        let mut kinds: IndexMap<_, Vec<&Load>> = IndexMap::new();
        for load in scripts.iter().flat_map(|it| &it.loads).filter(|it| it.params.collective.carries_data()) {
            let (reduction, counts) = (Reduction::of(&load.params), may_count(&load.params));
            let element = if reduction.element.is_derived() { Element::Contiguous } else { reduction.element };
            let kind = kinds.entry(Reduction { element, ranks: if counts { 0 } else { reduction.ranks }, ..reduction });
            it.values_of_load.insert(load.number, kind.index());
            kind.or_default().push(load);
        }
        it.values = kinds.values().map(|loads| it.choose_values(loads, &Tiles::new(seed), salt)).collect();
        if it.values.len() > 1 {
            (1..).zip(&mut it.values).for_each(|(number, values)| values.suffix = number.to_string());
        }
        it
    }

    /// A round goes on where the last stamp has left off.
    fn shift_by_round(&self) -> u64 {
        if self.scripts[0].rounds > 1 { self.stamps.len() as u64 } else { 0 }
    }

    fn choose_values(&self, loads: &[&Load], tiles: &Tiles, salt: u64) -> Values {
        let params = &loads[0].params;
        let streams = loads.iter().flat_map(|it| {
            it.plan.regions().flat_map(|region| {
                [&region.before, &region.after].map(|blocks| spans(blocks, &region.shape, it.params.element))
            })
        });
        let streams = Vec::from_iter(streams.flatten().filter_map(|it| Some((it.data?, it.count))));
        let last = streams.iter().map(|((_, first), count)| first + count - 1).max().unwrap_or(0);
        let reach = last + (self.stamps.len() as u64 * u64::from(self.scripts[0].rounds)).saturating_sub(1);
        if may_count(params) {
            return Values::counting(params, reach);
        }
        let ranks = streams.iter().map(|it| contributors(it.0.0).1 + 1).max().unwrap_or(1);
        let (wrong, pattern) = (self.wrong_element(loads), Pattern::new(tiles, params, salt));
        let primes = if wrong.is_some() { [5, 7, 11] } else { [13, 17, 19] };
        let is_apt =
            |prime: &u64| [params.count, self.shift_by_round()].iter().all(|&it| it == 0 || !it.is_multiple_of(*prime));
        let period = primes.into_iter().find(is_apt).unwrap_or(23).min(reach + 1);
        // The values that went wrong stand at the same element, in the same round.
        let (index, stamp, round) = wrong.unwrap_or_default();
        let shift = self.stamps.get_index_of(&stamp).unwrap_or(0) as u64 + self.shift_by_round() * u64::from(round);
        let indices =
            Vec::from_iter((0..period).map(|column| index + (column + period - (index + shift) % period) % period));
        Values::table(params, &pattern.shifted(stamp).round(round), ranks, &indices)
    }

    /// Its index in the streams, a stamp of its call, and the round.
    fn wrong_element(&self, loads: &[&Load]) -> Option<(u64, u32, u32)> {
        let wrong =
            self.focus.seen().find_map(|it| if let Observation::Mismatch(it) = it { Some(it) } else { None })?;
        let load = loads.iter().find(|it| it.plan.rank == wrong.team_rank && it.plan.dst.is_some())?;
        let index = load.plan.dst.iter().flat_map(|it| &it.after).find_map(|(block, content)| match content {
            Content::Stream { first, .. } if (block.at..block.at + block.count).contains(&wrong.element) => {
                Some(first + wrong.element - block.at)
            }
            _ => None,
        })?;
        let stamp = self.scripts.iter().flat_map(Script::acts).find_map(|act| match act {
            Act::Check { load: number, stamp } if *number == load.number => Some(*stamp),
            _ => None,
        })?;
        Some((index, stamp, wrong.round))
    }

    fn load(&self, rank: usize, number: u32) -> Option<&'s Load> {
        self.scripts[rank].loads.iter().find(|it| it.number == number)
    }

    /// That of each rank which has one.
    fn regions(&self, load: u32, is_source: bool) -> impl Iterator<Item = (usize, &'s Region)> {
        (0..self.scripts.len())
            .filter_map(move |rank| Some((rank, self.load(rank, load)?.plan.region(direction(is_source))?)))
    }

    fn params(&self, load: u32) -> &'s Params {
        (0..self.scripts.len()).find_map(|rank| self.load(rank, load)).map_or(&Params::DEFAULT, |it| &it.params)
    }

    fn memory(&self, load: u32, is_source: bool) -> Memory {
        if is_source { self.params(load).src } else { self.params(load).dst }
    }

    fn values(&self, load: u32) -> &Values {
        &self.values[self.values_of_load[&load]]
    }

    /// A name is final once every buffer has been asked for.
    fn name(&mut self, load: u32, is_source: bool, role: Role) -> String {
        self.used.extend([(load, is_source, Role::Given), (load, is_source, role)]);
        let alike =
            Vec::from_iter(self.used.iter().filter(|it| it.1 == is_source && it.2 == Role::Given).map(|it| it.0));
        let number = if alike.len() > 1 {
            (1 + alike.iter().filter(|&&it| it < load).count()).to_string()
        } else {
            String::new()
        };
        let stem = match (role, is_source) {
            (Role::Given, true) => "sendbuf",
            (Role::Given, false) => "recvbuf",
            (Role::Expected, true) => "sent",
            (Role::Expected, false) => "expected",
            (Role::OnGpu, true) => "gpu_sendbuf",
            (Role::OnGpu, false) => "gpu_recvbuf",
        };
        format!("{stem}{number}")
    }

    pub fn on_host(&mut self, load: u32, direction: Direction) -> String {
        self.name(load, direction == Direction::Send, Role::Given)
    }

    /// What the library gets.
    pub fn argument(&mut self, load: u32, direction: Direction) -> String {
        let is_source = direction == Direction::Send;
        self.name(load, is_source, if self.memory(load, is_source).needs_gpu() { Role::OnGpu } else { Role::Given })
    }

    pub fn is_large(&self, load: u32) -> bool {
        [true, false].into_iter().flat_map(|side| self.regions(load, side)).any(|it| it.1.touched_bytes() > LARGE)
    }

    pub fn bytes_on(&self, rank: usize, load: u32, direction: Direction) -> u64 {
        self.load(rank, load).and_then(|it| it.plan.region(direction)).map_or(0, Region::bytes)
    }

    /// An expression. All ranks have the largest size, unless that costs much or the end matters.
    pub fn bytes(&self, load: u32, direction: Direction) -> String {
        self.size(load, direction == Direction::Send, 1)
    }

    fn size(&self, load: u32, is_source: bool, unit: u64) -> String {
        let sizes = Vec::from_iter((0..self.scripts.len()).map(|rank| self.bytes_on(rank, load, direction(is_source))));
        match sizes.iter().copied().max().unwrap_or(0) {
            most if most <= LARGE && self.memory(load, is_source) != Memory::PageEnd => (most / unit).to_string(),
            _ => {
                let sizes = Vec::from_iter(sizes.iter().map(|it| (it / unit).to_string()));
                by_rank(&Vec::from_iter(sizes.iter().map(String::as_str).enumerate()))
            }
        }
    }

    fn statements(
        &mut self,
        deed: Deed,
        role: Role,
        (rank, load, is_source): (usize, u32, bool),
        is_after: bool,
        shift: (u64, u64),
    ) -> Vec<Statement> {
        let params = self.params(load);
        let Some(region) = self.load(rank, load).and_then(|it| it.plan.region(direction(is_source))) else {
            return Vec::new();
        };
        let items = |region: &Region| {
            spans(&region.after, &region.shape, params.element).iter().map(|it| it.count).sum::<u64>()
        };
        let are_few = [true, false].into_iter().flat_map(|side| self.regions(load, side)).all(|it| items(it.1) <= FEW);
        let spans = spans(if is_after { &region.after } else { &region.before }, &region.shape, params.element);
        if spans.iter().all(|it| it.data.is_none() && !matches!(deed, Deed::Foresee(_))) {
            return Vec::new();
        }
        let name = self.name(load, is_source, role);
        let (values, varies) = (self.values(load), params.flat == Flat::OddRanks);
        let target = Target { name: &name, values, places: Places::of(&region.shape), varies, shift };
        if are_few && shift.1 == 0 && values.has_literals() {
            target.literally(deed, &spans)
        } else {
            target.in_loops(deed, &spans)
        }
    }

    fn shift(&self, stamp: u32, is_in_rounds: bool) -> Option<(u64, u64)> {
        Some((self.stamps.get_index_of(&stamp)? as u64, if is_in_rounds { self.shift_by_round() } else { 0 }))
    }

    /// The sides that this rank has.
    fn sides(&self, rank: usize, load: u32) -> Vec<bool> {
        let has = |&is_source: &bool| {
            self.values_of_load.contains_key(&load) && self.regions(load, is_source).any(|it| it.0 == rank)
        };
        [true, false].into_iter().filter(has).collect()
    }

    fn copy(&mut self, load: u32, is_source: bool, roles: [Role; 2]) -> Option<Statement> {
        self.memory(load, is_source).needs_gpu().then(|| {
            let [to, from] = roles.map(|role| self.name(load, is_source, role));
            Statement::plain(format!("copy({to}, {from}, {});", self.size(load, is_source, 1)))
        })
    }

    pub fn download(&mut self, load: u32, is_source: bool) -> Option<Statement> {
        self.copy(load, is_source, [Role::Given, Role::OnGpu])
    }

    pub fn fill(&mut self, rank: usize, load: u32, stamp: u32, is_in_rounds: bool) -> Vec<Statement> {
        let mut all = Vec::new();
        for is_source in self.sides(rank, load) {
            let written = self
                .shift(stamp, is_in_rounds)
                .map(|shift| self.statements(Deed::Write, Role::Given, (rank, load, is_source), false, shift));
            let is_protected = self.memory(load, is_source) == Memory::ReadOnly;
            let protected =
                is_protected.then(|| (self.name(load, is_source, Role::Given), self.size(load, is_source, 1)));
            let protect = |access| {
                protected
                    .as_ref()
                    .map(|(name, bytes)| Statement::plain(format!("mprotect({name}, {bytes}, {access});")))
            };
            all.extend(
                protect("PROT_READ | PROT_WRITE")
                    .into_iter()
                    .chain(written.into_iter().flatten())
                    .chain(protect("PROT_READ")),
            );
            all.extend(self.copy(load, is_source, [Role::OnGpu, Role::Given]));
        }
        all
    }

    pub fn check(&mut self, rank: usize, load: u32, stamp: u32, is_in_rounds: bool) -> Vec<Statement> {
        let (Some(shift), mut all) = (self.shift(stamp, is_in_rounds), Vec::new()) else { return Vec::new() };
        for is_source in
            self.sides(rank, load).into_iter().filter(|&it| !it || self.focus.checks_source()).collect::<Vec<_>>()
        {
            all.extend(self.download(load, is_source));
            let place = (rank, load, is_source);
            if !self.checks_every_byte(load, is_source) {
                all.extend(self.statements(Deed::Compare, Role::Given, place, true, shift));
                continue;
            }
            let [actual, expected] = [Role::Given, Role::Expected].map(|role| self.name(load, is_source, role));
            all.extend(self.statements(Deed::Foresee(&actual), Role::Expected, place, true, shift));
            let values = self.values(load);
            let (spare, items) = (SPARE / values.item_size(), self.size(load, is_source, values.item_size()));
            let rear = if self.memory(load, is_source) == Memory::PageEnd { 0 } else { spare };
            let [actual, expected] = [actual, expected].map(|it| values.loaded(&format!("{it}[i]")));
            let comparisons =
                values.comparisons(&actual, &expected, self.params(load).ranks == 1).into_iter().map(Statement::plain);
            let end = Statement::new("($ + $)", [items, rear.to_string()]).text();
            all.push(
                Statement::plain(format!("for (long i = -{spare}; i < {}; i++)", &end[1..end.len() - 1]))
                    .around(comparisons.collect()),
            );
        }
        all
    }

    /// Whether what lies between and around the data is checked too.
    fn checks_every_byte(&self, load: u32, is_source: bool) -> bool {
        let has_gaps = |it: &Region| {
            !it.shape.is_dense()
                || it.shape.pieces[0].at != 0
                || it.after.iter().map(|it| it.0.count).sum::<u64>() < it.elements
        };
        let is_wanted = is_source
            || self.focus.saw_stray_write()
            || (!self.focus.is_narrow && self.regions(load, false).any(|it| has_gaps(it.1)));
        let is_affordable =
            |it: &Region| if self.focus.saw_stray_write() { !is_sparse(it) } else { it.bytes() <= LARGE };
        is_wanted
            && self.memory(load, is_source) != Memory::ReadOnly
            && self.regions(load, is_source).all(|it| is_affordable(it.1))
    }

    pub fn declarations(&mut self) -> String {
        let mut by_type: IndexMap<String, Vec<String>> = IndexMap::new();
        let mut used = Vec::from_iter(self.used.clone());
        used.sort_by_key(|&(load, is_source, role)| (load, !is_source, role as u8));
        for (load, is_source, role) in used {
            let (bytes, filler) = (self.size(load, is_source, 1), if is_source { "0xc0" } else { "0xa0" });
            let memory = match (role, self.memory(load, is_source)) {
                (Role::OnGpu, memory) => format!("in_{memory}({bytes})"),
                (Role::Given, Memory::PageEnd) => {
                    format!("memset(at_page_end({bytes}), {filler} + rank % 16, {bytes})")
                }
                (Role::Given, memory)
                    if memory == Memory::ReadOnly || self.regions(load, is_source).any(|it| is_sparse(it.1)) =>
                {
                    format!("pages({bytes})")
                }
                _ => format!("buffer({bytes}, {filler})"),
            };
            let declared = format!("*{} = {memory}", self.name(load, is_source, role));
            by_type.entry(self.values(load).item_type()).or_default().push(declared);
        }
        by_type.iter().map(|(item, names)| format!("{item} {};\n", list(names))).collect()
    }

    /// The types and functions that `code` needs.
    pub fn definitions(&self, code: &str) -> String {
        let types = IndexSet::<_>::from_iter(self.used.iter().filter_map(|it| self.values(it.0).type_definition()));
        let loads = self.scripts.iter().flat_map(|it| &it.loads).filter(|it| words(it.params.element) > 1);
        let places = IndexSet::<_>::from_iter(
            loads.map(|it| Places::of(&Shape::of(it.params.element, it.params.offset)).definition()),
        );
        let places = places.into_iter().filter(|it| code.contains(&it.0)).map(|it| it.1);
        types.into_iter().chain(places).chain(self.values.iter().map(|it| it.definitions(code))).collect()
    }
}
