//! A user's address.

use model::{Problem, limits};

use crate::Result;

/// An address in the form that it is stored and compared in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Email(String);

impl Email {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // Only ASCII is lowered: the Kelvin sign must not become someone else's "k".
        let email = text.trim().to_ascii_lowercase();
        if email.len() > limits::EMAIL_BYTES {
            let detail = format!("An email address has at most {} bytes.", limits::EMAIL_BYTES);
            return Err(Problem::invalid("email", detail));
        }
        let is_part = |part: &str| {
            !part.is_empty()
                && !part.contains(|c: char| c == '@' || c.is_whitespace() || c.is_control())
        };
        match email.split_once('@') {
            Some((name, domain)) if is_part(name) && is_part(domain) => Ok(Self(email)),
            _ => Err(Problem::invalid("email", "Enter an email address, such as you@example.com.")),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Its key in `identities`.
    pub fn identity(&self) -> String {
        format!("email#{}", self.0)
    }
}
