//! The admin area: users, reports of abuse, and the log of what admins did.

mod log;
mod reports;
mod users;
