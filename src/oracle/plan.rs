//! One description of a collective for one rank: its arguments, and its buffers before and after.

use super::shape::Shape;
use super::topology::Geometry;
use crate::case::{Api, Collective, Element, Flat, Flow, Layout, Params};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Rank(u32),
    /// The reduction over the ranks from the first up to the second.
    Reduced(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A stream from its element `first`.
    Stream { source: Source, first: u64 },
    /// The specification allows anything here.
    Unspecified,
}

/// In elements of the side's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub at: u64,
    pub count: u64,
}

/// One buffer. Bytes outside the listed blocks hold filler, and must keep it.
#[derive(Clone, Debug)]
pub struct Region {
    pub shape: Shape,
    pub elements: u64,
    /// In address order, as is `after`.
    pub before: Vec<(Block, Content)>,
    pub after: Vec<(Block, Content)>,
}

/// The arguments that describe what is sent, or what is received.
#[derive(Clone, Debug)]
pub struct Side {
    pub shape: Shape,
    /// The count argument of a call that takes one number.
    pub count: u64,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Root,
    Member,
    /// In the root's group of an intercommunicator, but not the root.
    Bystander,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub rank: u32,
    pub role: Role,
    /// The root's rank in its own group, or `None` in the root's group of an intercommunicator.
    pub root: Option<u32>,
    /// Whether this rank says "in place". In a rooted collective only the root does.
    pub in_place: bool,
    pub send: Side,
    pub recv: Side,
    pub src: Option<Region>,
    pub dst: Option<Region>,
}

impl Side {
    pub fn total(&self) -> u64 {
        self.blocks.iter().map(|block| block.count).sum()
    }

    fn holding(&self, contents: impl IntoIterator<Item = Option<Content>>) -> Vec<(Block, Content)> {
        let filled = self.blocks.iter().zip(contents).filter(|(block, _)| block.count > 0);
        let mut spans: Vec<_> = filled.filter_map(|(&block, content)| Some((block, content?))).collect();
        spans.sort_by_key(|(block, _)| block.at);
        spans
    }

    fn region(&self, before: Vec<(Block, Content)>, after: Vec<(Block, Content)>) -> Region {
        let elements = self.blocks.iter().map(|block| block.at + block.count).max().unwrap_or(0);
        Region { shape: self.shape.clone(), elements, before, after }
    }

    fn unchanged(&self, spans: Vec<(Block, Content)>) -> Region {
        self.region(spans.clone(), spans)
    }
}

impl Plan {
    pub fn new(params: &Params, api: Api, rank: u32) -> Self {
        Plan::on(&Geometry::of(params), params, api, rank)
    }

    pub fn on(team: &Geometry, params: &Params, api: Api, rank: u32) -> Self {
        let planner = Planner { team, params, api, rank };
        if params.collective.reduces() { planner.reduction() } else { planner.movement() }
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.src.iter().chain(&self.dst)
    }
}

struct Planner<'a> {
    team: &'a Geometry,
    params: &'a Params,
    api: Api,
    rank: u32,
}

impl Planner<'_> {
    fn root(&self) -> Option<u32> {
        let root = self.params.root;
        self.team.peers(self.rank).contains(&root).then(|| root - self.team.group(root).start)
    }

    fn role(&self) -> Role {
        match self.params.collective.is_rooted() {
            true if self.rank == self.params.root => Role::Root,
            true if !self.team.peers(self.rank).contains(&self.params.root) => Role::Bystander,
            _ => Role::Member,
        }
    }

    /// The root of an intercommunicator has no block of its own.
    fn is_contributor(&self) -> bool {
        !self.params.collective.is_rooted() || self.team.peers(self.params.root).contains(&self.rank)
    }

    fn in_place(&self) -> bool {
        self.params.in_place && (!self.params.collective.is_rooted() || self.role() == Role::Root)
    }

    /// Elements in block number `block` of what `sender` sends.
    fn length(&self, sender: u32, block: u32) -> u64 {
        let Params { count, layout, in_place, collective, ranks, .. } = *self.params;
        let pairwise = collective.flow() == Flow::Alltoall;
        let variety = u64::from(match collective.flow() {
            // An in-place exchange sends as much as it receives.
            Flow::Alltoall if in_place => sender + block,
            Flow::Alltoall => sender + 2 * block,
            Flow::Scatter | Flow::ReduceScatter => block,
            _ => sender,
        });
        let is_single = if pairwise {
            (sender, block) == (0, 1) || (in_place && (sender, block) == (1, 0))
        } else {
            variety == u64::from(ranks - 1).min(1)
        };
        match layout {
            Layout::Empty if variety % 3 == 1 => 0,
            Layout::Uneven | Layout::Empty => count * (1 + (variety + 1) % 3) / 2 + variety % 2,
            Layout::Single if !is_single => 1,
            _ => count,
        }
    }

    fn side(&self, sending: bool, counts: Vec<u64>, displaced: bool) -> Side {
        let params = self.params;
        let flat = match params.flat {
            Flat::None => false,
            Flat::Send => sending,
            Flat::Recv => !sending,
            Flat::OddRanks => self.rank % 2 == 1,
        };
        let shape = Shape::of(if flat { Element::Int32 } else { params.element }, params.offset);
        let scale = (params.element.size() / shape.element.size()) as u64;
        let layout = if displaced { params.layout } else { Layout::Packed };
        let mut blocks: Vec<Block> = counts.iter().map(|count| Block { at: 0, count: count * scale }).collect();
        let (last, mut end) = (blocks.len().saturating_sub(1), 0);
        // Displacements in bytes stay within an int only if the one large block lies last.
        let large_first =
            layout == Layout::Single && params.collective.is_typed_per_peer() && counts.first() > Some(&1);
        for step in 0..blocks.len() {
            let block = &mut blocks[if layout == Layout::Reversed || large_first { last - step } else { step }];
            block.at = match layout {
                Layout::Gaps => end + 2 + step as u64 % 3,
                Layout::Reversed => end + 1,
                Layout::Sparse if step == last => end.max(params.offset),
                _ => end,
            };
            end = block.at + block.count;
        }
        let count = if let ([only], false) = (&blocks[..], displaced) { only.count } else { params.count * scale };
        Side { shape, count, blocks }
    }

    /// How many blocks this rank sends, and the sender and block number of each that it receives.
    fn traffic(&self) -> (usize, Vec<Option<(u32, u32)>>) {
        let Params { collective, root, .. } = *self.params;
        let personal = collective.flow() == Flow::Alltoall;
        if let Some(neighbourhood) = self.team.neighbourhood.as_ref().filter(|_| collective.is_neighbor()) {
            let sources = neighbourhood.sources(self.rank).into_iter();
            let sources =
                sources.map(|source| source.map(|(sender, block)| (sender, if personal { block } else { 0 })));
            return (if personal { neighbourhood.destinations(self.rank).len() } else { 1 }, sources.collect());
        }
        let peers = self.team.peers(self.rank);
        let position = self.rank - self.team.group(self.rank).start;
        let from_all = |block| peers.clone().map(|peer| Some((peer, block))).collect();
        let from_root = |block| if self.is_contributor() { vec![Some((root, block))] } else { vec![] };
        match (collective.flow(), self.role()) {
            (Flow::Allgather, _) => (1, from_all(0)),
            (Flow::Alltoall, _) => (peers.len(), from_all(position)),
            (Flow::Bcast, Role::Root) => (1, vec![]),
            // The standard does not say that a bystander's buffer is ignored, so it gets one, which must stay as it is.
            (Flow::Bcast, Role::Bystander) => (0, vec![None]),
            (Flow::Bcast, _) => (0, from_root(0)),
            (Flow::Gather, Role::Root) => (self.is_contributor().into(), from_all(0)),
            (Flow::Gather, _) => (self.is_contributor().into(), vec![]),
            (Flow::Scatter, Role::Root) => (peers.len(), from_root(position)),
            (Flow::Scatter, _) => (0, from_root(position)),
            _ => (0, vec![]),
        }
    }

    fn movement(&self) -> Plan {
        let (rank, collective) = (self.rank, self.params.collective);
        let (flow, displaced) = (collective.flow(), collective.has_counts(self.api));
        let (sent, received) = self.traffic();
        let sent: Vec<_> = (0..sent as u32).map(|block| Some((rank, block))).collect();
        let lengths = |blocks: &[Option<(u32, u32)>]| -> Vec<u64> {
            blocks
                .iter()
                .map(|from| from.map_or(self.params.count.min(3), |(rank, block)| self.length(rank, block)))
                .collect()
        };
        let content = |from: &Option<(u32, u32)>| {
            from.map(|(rank, block)| Content::Stream {
                source: Source::Rank(rank),
                first: u64::from(block) * self.params.count,
            })
        };
        // A border block of a call with one count is as long as the others.
        let recv_lengths = if displaced { lengths(&received) } else { vec![self.params.count; received.len()] };
        let send = self.side(true, lengths(&sent), displaced && matches!(flow, Flow::Scatter | Flow::Alltoall));
        let recv = self.side(false, recv_lengths, displaced && flow != Flow::Scatter);

        let in_place = self.in_place();
        let before = match flow {
            Flow::Alltoall if in_place => recv.holding(sent.iter().map(content)),
            _ if in_place => {
                recv.holding(received.iter().map(|from| content(from).filter(|_| *from == Some((rank, 0)))))
            }
            _ => vec![],
        };
        let has_src = (!sent.is_empty() || collective.is_neighbor()) && (!in_place || flow == Flow::Scatter);
        let has_dst = (!received.is_empty() || collective.is_neighbor()) && !(in_place && flow == Flow::Scatter);
        let src = has_src.then(|| send.unchanged(send.holding(sent.iter().map(content))));
        let dst = has_dst.then(|| recv.region(before, recv.holding(received.iter().map(content))));
        Plan { rank, role: self.role(), root: self.root(), in_place, send, recv, src, dst }
    }

    fn reduction(&self) -> Plan {
        let (rank, collective, in_place) = (self.rank, self.params.collective, self.in_place());
        let (group, peers) = (self.team.group(rank), self.team.peers(rank));
        let scatters = collective.flow() == Flow::ReduceScatter;
        // Both groups of an intercommunicator must reduce vectors of one length.
        let scale = if scatters && self.team.cut.is_some() { peers.len() as u64 } else { 1 };
        let shares = (0..if scatters { group.len() as u32 } else { 1 }).map(|block| scale * self.length(0, block));
        let mut recv = self.side(false, shares.collect(), false);
        let send = self.side(true, vec![recv.total()], false);
        let share = recv.blocks[if scatters { (rank - group.start) as usize } else { 0 }];
        recv.count = share.count;

        let input = send.holding([Some(Content::Stream { source: Source::Rank(rank), first: 0 })]);
        let reduced = |end| Content::Stream { source: Source::Reduced(peers.start, end), first: share.at };
        let result = match collective {
            Collective::Exscan if rank == 0 => Content::Unspecified,
            Collective::Exscan => reduced(rank),
            Collective::Scan => reduced(rank + 1),
            _ => reduced(peers.end),
        };
        // In place, UCC leaves a rank's share where it lay, and MPI moves it to the front.
        let at = if in_place && self.api == Api::Ucc { share.at } else { 0 };
        let elements = if in_place { send.count } else { share.count };
        let end = at + share.count;
        let after = [(0, at, Content::Unspecified), (at, end, result), (end, elements, Content::Unspecified)];
        let after = after.into_iter().filter(|(at, end, _)| at < end);
        let dst = (collective != Collective::Reduce || self.role() == Role::Root).then(|| Region {
            shape: recv.shape.clone(),
            elements,
            before: if in_place { input.clone() } else { vec![] },
            after: after.map(|(at, end, content)| (Block { at, count: end - at }, content)).collect(),
        });
        let src = (!in_place && self.is_contributor()).then(|| send.unchanged(input));
        Plan { rank, role: self.role(), root: self.root(), in_place, send, recv, src, dst }
    }
}
