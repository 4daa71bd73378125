//! Where anyone can report a short link.

use leptos::prelude::*;
use model::admin::ReportReason;

use super::auth::CenteredCard;
use crate::{
    address::Address,
    calls::public::{REPORT_SENT, ReportLink},
    components::{Field, FormError, Select, Submit, options, use_form},
    paths,
};

#[component]
pub fn ReportPage() -> impl IntoView {
    let address = Address::new(&["link", "sent"]);
    let is_sent = Memo::new(move |_| address.get("sent").is_some());
    move || {
        match is_sent.get() {
            true => view! {
                <CenteredCard title="Thank you" about="Your report has reached this server's admins, who can block the link.">
                    <a href=paths::REPORT class="button w-full">"Report another link"</a>
                </CenteredCard>
            }
            .into_any(),
            false => view! { <ReportForm address /> }.into_any(),
        }
    }
}

#[component]
fn ReportForm(address: Address) -> impl IntoView {
    let (action, form) =
        use_form::<ReportLink>("report", &["link", "details"], move |()| address.go(REPORT_SENT));
    let reasons = options(&ReportReason::ALL.map(|reason| (reason.name(), reason.label())));
    let link = RwSignal::new(address.first("link"));
    view! {
        <CenteredCard title="Report a link" about="Tell this server's admins about a short link that does harm.">
            <ActionForm action attr:class="space-y-4">
                <FormError form />
                <Field form name="link" label="Short link" kind="url" text=link required=true />
                <div>
                    <label for="report-reason" class="label">"What is wrong"</label>
                    <Select name="reason" id="report-reason" options=reasons value=form.typed("reason").unwrap_or_default() />
                </div>
                <Field form name="details" label="Details" kind="textarea">
                    <span>"Needed only for “Something else”. You stay anonymous."</span>
                </Field>
                <Submit form class="button button-primary w-full">"Send report"</Submit>
            </ActionForm>
        </CenteredCard>
    }
}
