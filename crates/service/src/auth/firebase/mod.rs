//! Users whose sign-in is Firebase's.

mod accounts;
mod client;
mod sign_in;

pub use self::client::{
    AccountStatus, Firebase, FirebaseAccount, FirebaseConfig, GoogleConfig, Identity,
};
pub(crate) use self::{
    accounts::{AFTER_MAIL, FirebaseAccounts, new_user, subject_identity, verified_address},
    sign_in::{FirebaseSignIn, changed_elsewhere},
};
