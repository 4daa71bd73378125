//! Rust's own `#[test]` silently drops its function from a binary that has another harness.
//! With `#[macro_use] extern crate test_attribute`, this one takes its place in every module.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Hands the function to the calling crate's `harness::register_test!`.
#[proc_macro_attribute]
pub fn test(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut call: TokenStream = "crate::harness::register_test!".parse().expect("it is Rust");
    call.extend([TokenTree::from(Group::new(Delimiter::Brace, function))]);
    call
}
