//! One call of MPI.

use std::borrow::Cow;

use crate::calls::Value;

#[derive(Clone, Debug)]
pub struct Call {
    pub name: Cow<'static, str>,
    pub arguments: Vec<Value>,
    /// Whether it may wait for other ranks.
    pub waits: bool,
    #[cfg(all(test, feature = "real-stacks"))]
    pub signature: Vec<String>,
}

impl Call {
    pub(super) fn new(name: impl Into<Cow<'static, str>>, waits: bool) -> Self {
        Call {
            name: name.into(),
            arguments: Vec::with_capacity(8),
            waits,
            #[cfg(all(test, feature = "real-stacks"))]
            signature: Vec::new(),
        }
    }
}
