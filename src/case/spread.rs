//! Which rank of a job is on which node.

use serde::{Deserialize, Serialize};

use super::{Params, Placement, words};

words! {
    /// How a team lies on the nodes, by which a library decides on a hierarchy.
    Span {
        One,
        /// Each rank on a node of its own.
        Apart,
        /// As many ranks on each node, and more than one.
        Even,
        /// Unequal numbers, and none of them 1.
        Unequal,
        /// Some ranks are alone on their nodes, and others are not.
        Lone,
    }

    /// How a team's ranks follow each other over its nodes.
    Succession {
        /// Those of each node are next to each other.
        Runs,
        /// They visit the nodes in one order, over and over.
        Turns,
        Scattered,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub span: Span,
    pub order: Succession,
}

/// No node is empty, and rank 0 is on the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spread {
    pub world: u32,
    pub nodes: u32,
    pub placement: Placement,
}

impl Params {
    pub fn spread(&self) -> Spread {
        Spread { world: self.world, nodes: self.nodes, placement: self.placement }
    }
}

impl Spread {
    pub fn on_one_node(world: u32) -> Self {
        Spread { world, nodes: 1, placement: Placement::Block }
    }

    /// How many ranks each node has.
    pub fn sizes(self) -> Vec<u32> {
        let mut left = self.world;
        let size = |node: u32| {
            let nodes_left = self.nodes - node;
            let size = match self.placement {
                Placement::Uneven if nodes_left > 1 => (left / nodes_left).min(node + 1),
                _ => left.div_ceil(nodes_left),
            };
            left -= size;
            size
        };
        (0..self.nodes).map(size).collect()
    }

    pub fn node_of_each_rank(self) -> Vec<u32> {
        if self.placement == Placement::Cyclic {
            return (0..self.nodes).cycle().take(self.world as usize).collect();
        }
        (0..).zip(self.sizes()).flat_map(|(node, size)| std::iter::repeat_n(node, size as usize)).collect()
    }

    /// `block` where the placement makes no difference.
    pub fn plainest(self) -> Self {
        let block = Spread { placement: Placement::Block, ..self };
        if self == block || self.node_of_each_rank() == block.node_of_each_rank() { block } else { self }
    }

    /// That of the team with these job ranks.
    pub fn footprint(self, members: &[u32]) -> Footprint {
        let all = self.node_of_each_rank();
        let in_team_order = Vec::from_iter(members.iter().map(|&rank| all.get(rank as usize)));
        let mut nodes = in_team_order.clone();
        nodes.sort();
        let sizes = Vec::from_iter(nodes.chunk_by(PartialEq::eq).map(<[_]>::len));
        let span = match (sizes.iter().min(), sizes.iter().max()) {
            _ if sizes.len() <= 1 => Span::One,
            (_, Some(1)) => Span::Apart,
            (Some(1), _) => Span::Lone,
            (least, most) if least == most => Span::Even,
            _ => Span::Unequal,
        };
        let order = match () {
            () if in_team_order.chunk_by(PartialEq::eq).count() == sizes.len() => Succession::Runs,
            () if in_team_order.starts_with(&in_team_order[sizes.len()..]) => Succession::Turns,
            () => Succession::Scattered,
        };
        Footprint { span, order }
    }

    /// The ranks on the node of `rank`.
    pub fn neighbours(self, rank: u32) -> Vec<u32> {
        let nodes = self.node_of_each_rank();
        (0..self.world).filter(|&other| nodes.get(other as usize) == nodes.get(rank as usize)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use strum::VariantArray;

    use super::*;

    #[test]
    fn each_placement_keeps_its_meaning() {
        let ranks = |world, nodes, placement| Spread { world, nodes, placement }.node_of_each_rank();
        assert_eq!(ranks(5, 2, Placement::Block), [0, 0, 0, 1, 1]);
        assert_eq!(ranks(5, 2, Placement::Cyclic), [0, 1, 0, 1, 0]);
        assert_eq!(ranks(5, 2, Placement::Uneven), [0, 1, 1, 1, 1]);
        assert_eq!(ranks(7, 3, Placement::Uneven), [0, 1, 1, 2, 2, 2, 2]);
        assert_eq!(ranks(5, 4, Placement::Uneven), [0, 1, 2, 3, 3]);
    }

    #[test]
    fn a_footprint_is_that_of_the_team_and_not_of_the_job() {
        let of = |members: &[u32]| {
            let footprint = Spread { world: 6, nodes: 2, placement: Placement::Cyclic }.footprint(members);
            format!("{} {}", footprint.span, footprint.order)
        };
        assert_eq!([of(&[0, 2]), of(&[1, 0]), of(&[3, 1, 0, 2])], ["one runs", "apart runs", "even runs"]);
        assert_eq!([of(&[0, 1, 2, 3]), of(&[0, 1, 3, 2])], ["even turns", "even scattered"]);
        assert_eq!([of(&[0, 1, 2]), of(&[0, 2, 4, 1, 3])], ["lone turns", "unequal runs"]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_launcher_that_is_given_the_sizes_fills_every_node(nodes in 1..20u32, more in 0..40u32, which in 0..3usize) {
            let spread = Spread { world: nodes + more, nodes, placement: Placement::VARIANTS[which] };
            let ranks = spread.node_of_each_rank();
            let counted = Vec::from_iter((0..nodes).map(|node| ranks.iter().filter(|&&it| it == node).count() as u32));
            prop_assert_eq!(ranks.len() as u32, spread.world);
            prop_assert!(!counted.contains(&0));
            prop_assert_eq!(counted, spread.sizes());
        }
    }
}
