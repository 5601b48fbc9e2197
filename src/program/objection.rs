//! Why a case is not legal.

pub type Objection = std::borrow::Cow<'static, str>;
