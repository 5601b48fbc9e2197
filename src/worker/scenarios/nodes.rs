//! Holds the library's own view of the hosts to the nodes that its job was given.

use crate::evidence::{Breach, Observation, Step, require};
use crate::worker::rank::Rank;
use crate::worker::usage::received_over_tcp;

/// `seen` are the ranks that the library takes to be on the host of `rank`.
pub fn require_placement(rank: &Rank, seen: Vec<u32>) -> Step {
    let placed = rank.setup.spread.neighbours(rank.index);
    require(seen == placed, || Breach::HostMates { seen, placed })
}

/// For a library with no call that tells. It has made its first team, for which every node had to hear from another.
pub fn prove_by_identity(rank: &Rank, progress: &dyn Fn()) -> Step {
    let account = "the library does not show which host it takes this for".into();
    let identity = rank.host_identity().ok_or(Observation::Installation { account })?.to_ne_bytes();
    let identities = rank.everyone().gather(&identity, progress);
    require_placement(rank, (0..).zip(identities).filter(|(_, it)| *it == identity).map(|(rank, _)| rank).collect())?;
    let heard = rank.everyone().gather(&[(received_over_tcp() > 0).into()], progress);
    let has_heard = |mate: &u32| heard.get(*mate as usize).is_some_and(|it| *it == [1]);
    require(!rank.setup.over_tcp || rank.setup.spread.neighbours(rank.index).iter().any(has_heard), || {
        Breach::NodeBypassed
    })
}
