//! The dashboard. Pages render on the server, and their forms work before the WASM arrives.

#![recursion_limit = "512"]

mod address;
mod boot;
mod brand;
mod browser;
mod calls;
mod components;
mod countries;
mod failure;
mod format;
mod layout;
mod list_query;
mod outcome;
mod pages;
pub mod paths;
mod routes;
#[cfg(feature = "ssr")]
mod shell;
#[cfg(feature = "ssr")]
pub mod ssr;
mod ui;
mod utm;
#[cfg(feature = "ssr")]
mod visitor_pages;

pub use boot::Boot;
pub use brand::Brand;
pub use failure::Failure;
pub use outcome::Outcome;
pub use routes::App;
#[cfg(feature = "ssr")]
pub use shell::shell;
#[cfg(feature = "ssr")]
pub use visitor_pages::{
    access_page, card_page, forbidden_page, onward_page, preview_page, visitor_page,
};
