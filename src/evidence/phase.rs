//! The stages of a rank's work, as a stall or a crash names them.

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[strum(to_string = "loading the libraries")]
    Load,
    #[strum(to_string = "starting the library")]
    Start,
    #[strum(to_string = "creating a context")]
    CreateContext,
    #[strum(to_string = "creating a team")]
    CreateTeam,
    #[strum(to_string = "filling its buffers")]
    Fill,
    #[strum(to_string = "initialising the collective")]
    Prepare,
    #[strum(to_string = "in the call that starts the collective")]
    Post,
    #[strum(to_string = "waiting for completion")]
    Wait,
    #[strum(to_string = "releasing the request")]
    Finish,
    #[strum(to_string = "checking the result")]
    Check,
    #[strum(to_string = "waiting for the other ranks")]
    Meet,
    #[strum(to_string = "destroying a team or context")]
    Destroy,
    #[strum(to_string = "done")]
    Idle,
    #[strum(to_string = "shutting the library down")]
    Stop,
}
