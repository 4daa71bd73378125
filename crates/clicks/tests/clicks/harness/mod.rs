//! What the tests share.

mod collector;
mod rig;
mod samples;

pub use self::{collector::*, rig::*, samples::*};
