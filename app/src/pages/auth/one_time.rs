//! The pages behind the links that an admin gives out: an invitation, and a password reset.

use leptos::prelude::*;

use super::{CenteredCard, NewPassword, email_field, fixed_email, unusable};
use crate::{
    Boot,
    address::Address,
    browser,
    calls::auth::{AcceptInvitation, UseResetLink, check_link},
    components::{Field, FormError, Hidden, Submit, live, use_form},
    paths,
};

#[component]
pub fn InvitationPage() -> impl IntoView {
    let content = if_usable(true, invitation_form);
    view! { <CenteredCard title="You are invited" about="Create your account, and you are ready to shorten.">{content}</CenteredCard> }
}

#[component]
pub fn NewPasswordPage() -> impl IntoView {
    let content = if_usable(false, password_form);
    view! { <CenteredCard title="Choose a new password" about="This ends your sessions everywhere else.">{content}</CenteredCard> }
}

/// `form` gets the token, and the address that the link is for.
fn if_usable(is_invitation: bool, form: fn(String, Option<String>) -> AnyView) -> AnyView {
    let token = StoredValue::new(Address::new(&["token"]).first("token"));
    let show = move |checked: Memo<Result<Option<String>, String>>| match checked.get_untracked() {
        Ok(email) => form(token.get_value(), email),
        Err(refusal) => unusable(refusal),
    };
    let key = move || (token.get_value(), is_invitation);
    live(key, |(token, is_invitation)| check_link(token, is_invitation), None, show)
}

fn invitation_form(token: String, email: Option<String>) -> AnyView {
    let fields: &[_] =
        if email.is_some() { &["name", "password"] } else { &["name", "email", "password"] };
    let (action, form) =
        use_form::<AcceptInvitation>("join", fields, |next: String| browser::load(&next));
    let email = match email {
        Some(email) => fixed_email(email),
        None => email_field(form),
    };
    let methods = Boot::get().methods;
    let google = methods.google.then(|| {
        view! { <a href=format!("{}?invitation={token}", paths::GOOGLE) rel="external" class="button w-full">"Continue with Google"</a> }
    });
    let reset = methods.firebase.then(|| {
        view! { <a href=paths::RESET target="_blank" class="link block text-center">"Reset this address's password"</a> }
    });
    view! {
        <ActionForm action attr:class="space-y-4">
            <FormError form />
            <Hidden name="token" value=token />
            {email}
            <NewPassword form />
            <Field form name="name" label="Name (optional)" autocomplete="name" />
            <Submit form class="button button-primary w-full">"Create account"</Submit>
            {google}
            {reset}
        </ActionForm>
    }
    .into_any()
}

fn password_form(token: String, email: Option<String>) -> AnyView {
    let (action, form) =
        use_form::<UseResetLink>("reset", &["password"], |()| browser::load(paths::LINKS));
    view! {
        <ActionForm action attr:class="space-y-4">
            <FormError form />
            <Hidden name="token" value=token />
            {email.map(fixed_email)}
            <NewPassword form label="New password" />
            <Submit form class="button button-primary w-full">"Change password"</Submit>
        </ActionForm>
    }
    .into_any()
}
