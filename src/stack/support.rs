//! What UCC supports, by version. Refusing anything else is a skip; refusing any of this is a failure.

use crate::case::*;

/// Why a case must not even be tried. UCC completes a reduction that it cannot compute with `UCC_OK`.
pub fn must_skip(version: Version, kind: Kind, params: &Params) -> Option<String> {
    let Params { collective, element, op, src, dst, .. } = *params;
    if !kind.runs_collective() {
        return None;
    }
    let on_gpu = src.class() != Memory::Host || dst.class() != Memory::Host;
    let on_host = src.class() == Memory::Host || dst.class() == Memory::Host;
    let computable = match element {
        Element::Int128 | Element::Uint128 => false,
        Element::Float16 => !on_host,
        Element::Float128 | Element::Float128Complex => !on_gpu,
        _ => true,
    };
    let novelty = match kind {
        Kind::ActiveSet if params.ranks > 2 => Some(("active sets of more than two ranks", 4)),
        Kind::ActiveSet if params.tagged => Some(("tags on active sets", 4)),
        _ if params.handles => Some(("an alltoall on memory handles alone", 6)),
        _ if src.class() != dst.class() => Some(("asymmetric memory", 4)),
        _ => None,
    };
    match novelty {
        _ if collective.reduces() && !computable => {
            Some(format!("UCC does not compute {op} of {element} in this memory"))
        }
        Some((feature, minor)) if version < Version(1, minor, 0) => {
            Some(format!("UCC has {feature} from 1.{minor} on"))
        }
        _ => None,
    }
}

/// Why a refusal of this call is no defect.
pub fn excuse(params: &Params) -> Option<&'static str> {
    match params.collective {
        Collective::Scatter => Some("UCC has no plain scatter on a CPU"),
        Collective::Alltoall | Collective::Alltoallv if params.in_place => {
            Some("UCC has no in-place alltoall on a CPU")
        }
        Collective::ReduceScatter | Collective::ReduceScatterv if params.op == Op::Avg => {
            Some("UCC averages in reduce_scatter only with UCC_TL_UCP_REDUCE_AVG_PRE_OP=n")
        }
        _ if params.element.is_derived() => Some("this UCC collective takes no user-defined type"),
        _ if params.algorithm.is_set() => Some("the forced algorithm declines this call"),
        _ => None,
    }
}
