//! Argon2id, off the serving threads and a few at a time: each hash takes 19 MiB.

use std::sync::Arc;

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use model::{Problem, limits};
use tokio::sync::Semaphore;

use crate::{Error, Result};

const AT_ONCE: usize = 2;

/// Each kind of work queues by itself, so that no crowd of one holds up another.
#[derive(Default)]
pub struct Passwords {
    accounts: Hasher,
    /// For creates, edits and imports.
    pub links: Hasher,
    /// For the visitors of password links.
    pub visitors: Hasher,
}

impl Passwords {
    /// For an account. Refuses a password that breaks the rules.
    pub async fn hash(&self, password: String) -> Result<String> {
        check_new_password(&password)?;
        self.accounts.hash(password).await
    }

    /// For a link's password, which has rules of its own.
    pub async fn hash_any(&self, password: String) -> Result<String> {
        self.links.hash(password).await
    }

    /// For an account.
    pub async fn verify(&self, password: &str, stored: Option<String>) -> Result<bool> {
        self.accounts.verify(password, stored).await
    }
}

pub struct Hasher(Arc<Semaphore>);

impl Default for Hasher {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }
}

impl Hasher {
    async fn hash(&self, password: String) -> Result<String> {
        self.with_permit(move || hash(&password)).await?
    }

    /// Takes as long without a hash as with one, so that timing does not show who has an account.
    pub async fn verify(&self, password: &str, stored: Option<String>) -> Result<bool> {
        if password.chars().count() > limits::LONGEST_PASSWORD {
            return Ok(false);
        }
        let password = password.to_owned();
        let verify = move || match stored {
            Some(stored) => {
                let stored = PasswordHash::new(&stored).map_err(Error::internal)?;
                Ok(Argon2::default().verify_password(password.as_bytes(), &stored).is_ok())
            }
            None => hash(&password).map(|_| false),
        };
        self.with_permit(verify).await?
    }

    async fn with_permit<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        // The permit moves into the work, so a caller who hangs up does not free it early.
        let permit = self.0.clone().acquire_owned().await.map_err(Error::internal)?;
        tokio::task::spawn_blocking(move || (work(), permit).0).await.map_err(Error::internal)
    }
}

pub fn check_new_password(password: &str) -> Result<(), Problem> {
    let (least, most) = (limits::SHORTEST_PASSWORD, limits::LONGEST_PASSWORD);
    if (least..=most).contains(&password.chars().count()) {
        return Ok(());
    }
    Err(Problem::invalid("password", format!("A password needs {least} to {most} characters.")))
}

fn hash(password: &str) -> Result<String> {
    let hash = Argon2::default().hash_password(password.as_bytes()).map_err(Error::internal)?;
    Ok(hash.to_string())
}
