//! The first run.

use leptos::prelude::*;

use super::{CenteredCard, NewPassword, email_field, unusable};
use crate::{
    address::Address,
    browser,
    calls::auth::{CompleteSetup, check_setup},
    components::{Field, FormError, Hidden, Submit, Switch, live, use_form},
    paths,
};

#[component]
pub fn Setup() -> impl IntoView {
    let token = StoredValue::new(Address::new(&["token"]).first("token"));
    let content = live(
        move || token.get_value(),
        check_setup,
        None,
        move |refusal| match refusal.get_untracked() {
            Some(problem) => unusable(problem.detail),
            None => view! { <SetupForm token=token.get_value() /> }.into_any(),
        },
    );
    view! { <CenteredCard title="Welcome to YouRL" about="Create the admin account, and you are ready to shorten.">{content}</CenteredCard> }
}

#[component]
fn SetupForm(token: String) -> impl IntoView {
    let (action, form) = use_form::<CompleteSetup>("setup", &["name", "email", "password"], |()| {
        browser::load(paths::LATEST_WORKSPACE)
    });
    view! {
        <ActionForm action attr:class="space-y-4">
            <FormError form />
            <Hidden name="token" value=token />
            {email_field(form)}
            <NewPassword form />
            <Field form name="name" label="Name (optional)" autocomplete="name" />
            <Switch form name="checks" label="Fetch titles and find broken links" text=RwSignal::default()
                about="The server then visits your links’ public destinations. You can change this later." />
            <Submit form class="button button-primary w-full">"Create account"</Submit>
        </ActionForm>
    }
}
