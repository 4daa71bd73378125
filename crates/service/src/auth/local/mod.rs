//! One-time links for users whose passwords are kept here.

mod reset_link;
mod setup;

pub(crate) use self::{reset_link::ResetLinks, setup::Setup};
