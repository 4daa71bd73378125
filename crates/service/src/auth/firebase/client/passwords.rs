//! Accounts with an address and a password, and the emails that verify or recover them.

use model::Problem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Firebase, refusal};

const NO_SUCH_ACCOUNT: [&str; 2] = ["EMAIL_NOT_FOUND", "USER_NOT_FOUND"];

#[derive(Deserialize)]
struct Redeemed {
    email: Option<String>,
}

impl Firebase {
    /// Gives an ID token.
    pub async fn sign_in(&self, email: &str, password: &str) -> Result<String, Problem> {
        let body = json!({ "email": email, "password": password, "returnSecureToken": true });
        self.toolkit.sign_in("signInWithPassword", body).await
    }

    /// Creates an account whose address is not yet verified, and gives an ID token.
    pub async fn sign_up(&self, email: &str, password: &str) -> Result<String, Problem> {
        require_password(password)?;
        let body = json!({ "email": email, "password": password, "returnSecureToken": true });
        self.toolkit.sign_in("signUp", body).await
    }

    /// Says whether a mail was sent. Firebase sends none soon after another.
    pub async fn send_verification(
        &self,
        id_token: &str,
        continue_url: &str,
    ) -> Result<bool, Problem> {
        let body = json!({
            "requestType": "VERIFY_EMAIL",
            "idToken": id_token,
            "continueUrl": continue_url,
        });
        match self.toolkit.call::<IgnoredAny>("sendOobCode", body).await {
            Ok(_) => Ok(true),
            Err(why) if why.is_any(&["TOO_MANY_ATTEMPTS_TRY_LATER"]) => Ok(false),
            Err(why) => Err(why.into()),
        }
    }

    /// Spends the code from a verification email.
    pub async fn confirm_address(&self, oob_code: &str) -> Result<(), Problem> {
        self.redeem("update", oob_code, json!({ "oobCode": oob_code })).await?;
        Ok(())
    }

    /// Succeeds for an unknown or disabled address too, so that it tells nobody who has an account.
    pub async fn send_reset(&self, email: &str, continue_url: &str) -> Result<(), Problem> {
        let body = json!({
            "requestType": "PASSWORD_RESET",
            "email": email,
            "continueUrl": continue_url,
        });
        match self.toolkit.call::<IgnoredAny>("sendOobCode", body).await {
            Ok(_) => Ok(()),
            Err(why) if why.is_any(&NO_SUCH_ACCOUNT) || why.is_any(&["USER_DISABLED"]) => Ok(()),
            Err(why) => Err(why.into()),
        }
    }

    /// Spends the code from a reset email, and gives the account's address.
    pub async fn reset_password(&self, oob_code: &str, password: &str) -> Result<String, Problem> {
        require_password(password)?;
        let body = json!({ "oobCode": oob_code, "newPassword": password });
        self.redeem("resetPassword", oob_code, body).await?.email.ok_or_else(refusal::link_expired)
    }

    /// Firebase wants a token from a recent sign-in, and revokes the account's older ones.
    pub async fn change_password(&self, id_token: &str, password: &str) -> Result<(), Problem> {
        require_password(password)?;
        let body = json!({ "idToken": id_token, "password": password });
        self.toolkit.call::<IgnoredAny>("update", body).await?;
        Ok(())
    }

    async fn redeem(&self, method: &str, oob_code: &str, body: Value) -> Result<Redeemed, Problem> {
        if oob_code.is_empty() {
            return Err(refusal::link_expired());
        }
        match self.toolkit.call::<Redeemed>(method, body).await {
            Ok(redeemed) => Ok(redeemed),
            Err(why) if why.is_any(&NO_SUCH_ACCOUNT) => Err(refusal::link_expired()),
            Err(why) => Err(why.into()),
        }
    }
}

/// Firebase reads an empty password as none: it then changes nothing, or makes an anonymous
/// account, and reports success.
fn require_password(password: &str) -> Result<(), Problem> {
    if password.is_empty() { Err(refusal::missing_password()) } else { Ok(()) }
}
