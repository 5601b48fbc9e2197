//! The programs that the keys of a transfer or a lifecycle stand for. Each rank sends to the next round a ring.

use super::step::{Step, Verb, Word};
use crate::case::{Kind, Params, ThreadMode, Transfer};

pub fn steps(kind: Kind, params: &Params) -> Vec<Step> {
    let ring = |verb| Step::new(verb).with(Word::Ring);
    let moving = |verb, count| Step { count: Some(count), ..ring(verb) };
    match (kind, params.transfer) {
        (Kind::UcpLifecycle, _) => {
            let words = match params.thread_mode {
                ThreadMode::Serialized => vec![Word::Serialized],
                ThreadMode::Multiple => vec![Word::Multiple],
                _ => Vec::new(),
            };
            let worker = Step { words, ..Step::new(Verb::Worker) };
            vec![worker, ring(Verb::Connect), moving(Verb::Send, 100), ring(Verb::Recv)]
        }
        (Kind::Transfer, Transfer::Tag) => {
            // On a busy machine the linger could end before the peer has sent, unless they meet first.
            let lateness = [Verb::Meet, Verb::Linger].into_iter().filter(|_| params.late).map(Step::new);
            [moving(Verb::Send, params.count)].into_iter().chain(lateness).chain([ring(Verb::Recv)]).collect()
        }
        (Kind::Transfer, Transfer::Am) => {
            vec![Step { header: 8, ..moving(Verb::Amsend, params.count) }, ring(Verb::Amrecv)]
        }
        (Kind::Transfer, Transfer::Put) => vec![moving(Verb::Put, params.count)],
        (Kind::Transfer, Transfer::Get) => vec![moving(Verb::Get, params.count)],
        _ => Vec::new(),
    }
}
