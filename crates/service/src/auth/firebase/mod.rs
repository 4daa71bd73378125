//! Users whose sign-in is Firebase's.

mod accounts;
mod client;

pub(crate) use self::accounts::{
    AFTER_MAIL, FirebaseAccounts, new_user, sign_up_closed, subject_identity, verified_address,
};
pub use self::client::{
    AccountStatus, Firebase, FirebaseAccount, FirebaseConfig, GoogleConfig, Identity,
};
