//! Turns Firebase's error strings into problems that a person can act on.

use model::{Problem, ProblemCode};

/// Why a call to the Identity Toolkit gave no result.
pub(super) enum Failure {
    /// Firebase said no, in the form `CODE : explanation`.
    Refused { code: String, explanation: String },
    /// No usable answer came. The cause is safe to log.
    Broken(String),
}

impl Failure {
    pub fn refused(message: &str) -> Self {
        let (code, explanation) = message.split_once([':', '(']).unwrap_or((message, ""));
        Self::Refused { code: code.trim().to_owned(), explanation: explanation.trim().to_owned() }
    }

    pub fn is_any(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code, .. } if codes.contains(&code.as_str()))
    }

    /// What may be logged. An explanation can quote a token or a key, so it is left out.
    pub fn cause(&self) -> &str {
        match self {
            Self::Refused { code, .. } => code,
            Self::Broken(cause) => cause,
        }
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        let known = match &failure {
            Failure::Refused { code, explanation } => translate(code, explanation),
            Failure::Broken(_) => None,
        };
        known.unwrap_or_else(|| {
            tracing::warn!(cause = failure.cause(), "a call to Firebase failed");
            unavailable()
        })
    }
}

pub(super) fn unavailable() -> Problem {
    Problem::new(ProblemCode::Unavailable, "The sign-in service is unavailable. Try again shortly.")
        .retry_after(10)
}

pub(super) fn link_expired() -> Problem {
    Problem::new(ProblemCode::LinkExpired, "This link has expired or was used. Ask for a new one.")
}

pub(super) fn missing_password() -> Problem {
    Problem::invalid("password", "Enter a password.")
}

pub(super) fn google_failed() -> Problem {
    Problem::new(ProblemCode::Unauthenticated, "Google did not confirm the sign-in. Start again.")
}

/// Only what the person can fix is translated. The rest is the operator's to read in the log.
fn translate(code: &str, explanation: &str) -> Option<Problem> {
    Some(match code {
        "EMAIL_NOT_FOUND" | "INVALID_PASSWORD" | "INVALID_LOGIN_CREDENTIALS" => {
            Problem::new(ProblemCode::WrongCredentials, "The email address or password is wrong.")
        }
        "EMAIL_EXISTS" => Problem::new(
            ProblemCode::EmailTaken,
            "This address already has an account. Sign in, or reset its password.",
        )
        .at("email"),
        "INVALID_EMAIL" | "MISSING_EMAIL" | "INVALID_RECIPIENT_EMAIL" => {
            Problem::invalid("email", "Enter an email address, such as name@example.com.")
        }
        "MISSING_PASSWORD" => missing_password(),
        "WEAK_PASSWORD" | "PASSWORD_DOES_NOT_MEET_REQUIREMENTS" => Problem::invalid(
            "password",
            format!("Choose a stronger password. {explanation}").trim(),
        ),
        "TOO_MANY_ATTEMPTS_TRY_LATER" | "RESET_PASSWORD_EXCEED_LIMIT" | "QUOTA_EXCEEDED" => {
            Problem::new(ProblemCode::RateLimited, "Too many attempts. Try again in a few minutes.")
                .retry_after(300)
        }
        "INVALID_OOB_CODE" | "EXPIRED_OOB_CODE" | "MISSING_OOB_CODE" => link_expired(),
        "USER_DISABLED" => Problem::new(
            ProblemCode::Forbidden,
            "This account is disabled. Ask an administrator to enable it.",
        ),
        "ADMIN_ONLY_OPERATION" => Problem::new(
            ProblemCode::SignUpClosed,
            "Sign-up is closed. Ask an administrator for an account.",
        ),
        "INVALID_ID_TOKEN"
        | "TOKEN_EXPIRED"
        | "USER_NOT_FOUND"
        | "CREDENTIAL_TOO_OLD_LOGIN_AGAIN" => {
            Problem::new(ProblemCode::Unauthenticated, "Sign in again to continue.")
        }
        _ => return None,
    })
}
