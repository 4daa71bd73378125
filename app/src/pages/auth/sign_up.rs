use leptos::prelude::*;

use super::{BackToSignIn, CenteredCard, NewPassword, email_field};
use crate::{
    Boot,
    address::Address,
    calls::auth::{SignUp, notice},
    components::{FormError, Submit, use_form},
};

#[component]
pub fn SignUpPage() -> impl IntoView {
    let (address, methods) = (Address::new(&[]), Boot::get().methods);
    let (action, form) =
        use_form::<SignUp>("sign-up", &["email", "password"], move |()| address.go(notice::VERIFY));
    let about = match (methods.firebase, methods.open_sign_up) {
        (true, true) => "We will send you a link to verify your address.",
        (true, false) => {
            "Use the address that this server's operator has added. We will send a link to verify it."
        }
        (false, _) => "Accounts on this server are made by whoever runs it.",
    };
    let form = methods.firebase.then(|| {
        view! {
            <ActionForm action attr:class="space-y-4">
                <FormError form />
                {email_field(form)}
                <NewPassword form />
                <Submit form class="button button-primary w-full">"Create account"</Submit>
            </ActionForm>
        }
    });
    view! { <CenteredCard title="Create an account" about>{form} <BackToSignIn /></CenteredCard> }
}
