//! A failed case as a digest keeps it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::event::CaseEvent;

type Param = (Cow<'static, str>, Value);

/// Each key and value once. A map for each failure would take several times as much as all the rest of it.
#[derive(Default)]
pub struct ParamPool(HashSet<Rc<Param>>);

/// A failure, whether known, flaky or neither.
pub struct FailedCase {
    /// Without its `params`, and what only the results file needs.
    pub event: CaseEvent,
    params: Box<[Rc<Param>]>,
}

impl ParamPool {
    fn share(&mut self, param: Param) -> Rc<Param> {
        self.0.get(&param).cloned().unwrap_or_else(|| {
            let new = Rc::new(param);
            self.0.insert(Rc::clone(&new));
            new
        })
    }
}

impl FailedCase {
    pub fn new(mut event: CaseEvent, pool: &mut ParamPool) -> Self {
        // Collected in place, the list would keep a piece of the map's large allocation.
        let mut params = Vec::with_capacity(event.params.len());
        params.extend(std::mem::take(&mut event.params).into_iter().map(|param| pool.share(param)));
        (event.evidence, event.after) = <_>::default();
        FailedCase { event, params: params.into() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.params.iter().map(|param| &*param.0)
    }

    pub fn param(&self, key: &str) -> Option<&Value> {
        self.params.iter().find(|param| param.0 == key).map(|param| &param.1)
    }
}
