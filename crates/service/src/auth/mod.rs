//! The ways in which users show who they are.

mod bounded;
pub mod firebase;
mod firebase_sign_in;
mod invitations;
mod joining;
mod keys;
mod local;
mod secret;
mod sessions;
mod sign_in;

pub use self::{
    firebase::Firebase,
    joining::Joined,
    sessions::{SESSION_LIFETIME, SessionToken},
};
pub(crate) use self::{
    firebase::{FirebaseAccounts, subject_identity},
    firebase_sign_in::FirebaseSignIn,
    invitations::{Invitations, MADE, REVOKED, StoredInvitation, accepted_by},
    joining::Joining,
    keys::ApiKeys,
    local::{ResetLinks, Setup},
    sessions::Sessions,
    sign_in::SignIn,
};
