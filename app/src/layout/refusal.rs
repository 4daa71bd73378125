//! Without script there are no toasts, and a dialog is closed by the time its answer comes. So
//! the refusal of a button, or of a form in a dialog, is shown above the page.

use leptos::{
    prelude::*,
    server::ServerActionError,
    server_fn::{ServerFn, error::ServerFnUrlError},
};

use crate::{
    Failure,
    calls::{
        auth::SignOut,
        boards::Administer,
        bulk::ChangeLink,
        health::MailBrokenLinks,
        links::{RemoveCode, RestoreDestination, SetActive},
        settings::{DeleteAccount, RevokeKey, RevokeSession},
        tags::{DeleteTag, RenameTag},
        two_step::{PrepareTwoStep, TurnOffTwoStep},
    },
    components::{Notice, Tone},
};

const SHOWN_ABOVE_PAGE: &[&str] = &[
    SignOut::PATH,
    Administer::PATH,
    DeleteAccount::PATH,
    ChangeLink::PATH,
    MailBrokenLinks::PATH,
    DeleteTag::PATH,
    PrepareTwoStep::PATH,
    TurnOffTwoStep::PATH,
    RemoveCode::PATH,
    RenameTag::PATH,
    RestoreDestination::PATH,
    SetActive::PATH,
    RevokeKey::PATH,
    RevokeSession::PATH,
];

#[component]
pub fn Refusal() -> impl IntoView {
    let refusal =
        use_context::<ServerActionError>().filter(|error| SHOWN_ABOVE_PAGE.contains(&error.path()));
    refusal.map(|refusal| {
        let detail = ServerFnUrlError::<Failure>::decode_err(refusal.err()).problem.detail;
        view! { <div class="without-script mb-4"><Notice tone=Tone::Error>{detail}</Notice></div> }
    })
}
