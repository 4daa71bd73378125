//! What Firebase holds about an account right now. Nothing here is cached.

use model::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Firebase;

#[derive(Deserialize)]
pub struct FirebaseAccount {
    #[serde(rename = "localId")]
    pub subject: String,
    pub email: Option<String>,
    #[serde(default, rename = "providerUserInfo")]
    providers: Vec<Provider>,
}

#[derive(Deserialize)]
struct Provider {
    #[serde(rename = "providerId")]
    id: String,
}

#[derive(Deserialize)]
struct Found {
    #[serde(default)]
    users: Vec<FirebaseAccount>,
}

impl FirebaseAccount {
    pub fn signs_in_only_with_google(&self) -> bool {
        matches!(&self.providers[..], [only] if only.id == "google.com")
    }
}

impl Firebase {
    /// `None` once it is deleted. A disabled account still exists.
    pub async fn account_with_subject(
        &self,
        subject: &str,
    ) -> Result<Option<FirebaseAccount>, Problem> {
        self.look_up(json!({ "localId": [subject] })).await
    }

    pub async fn account_with_address(
        &self,
        email: &str,
    ) -> Result<Option<FirebaseAccount>, Problem> {
        self.look_up(json!({ "email": [email] })).await
    }

    async fn look_up(&self, query: Value) -> Result<Option<FirebaseAccount>, Problem> {
        let found: Found = self.toolkit.call_as_admin("lookup", query).await?;
        Ok(found.users.into_iter().next())
    }
}
