use icondata_lu::{LuArrowRight, LuChartLine, LuCornerDownRight, LuShieldCheck, LuZap};
use leptos::prelude::*;
use leptos_meta::{Meta, Title};

use crate::{
    Boot, Brand, Outcome,
    calls::public::ShortenAnonymously,
    components::{Field, FormError, Icon, Logo, Submit, use_form},
    format::bare_url,
    outcome::OutcomeNotice,
    paths,
};

const PITCH: &str =
    "Shorten a URL, share it anywhere, and see who came. Change where it leads whenever you like.";

#[component]
pub fn HomePage() -> impl IntoView {
    let Boot { user, methods, base_url, .. } = Boot::get();
    let (way_in, label) = if user.is_some() {
        (paths::LATEST_WORKSPACE, "Open your links")
    } else {
        (paths::SIGN_IN, "Sign in")
    };
    let offers_sign_up = user.is_none() && methods.open_sign_up;
    let offers_shortener = user.is_none() && methods.anonymous;
    let ways_in = view! {
        <div class="mt-8 flex justify-center gap-3">
            <a href=way_in rel=user.is_some().then_some("external") class="button button-primary h-11 px-5 text-base">{label} <Icon icon=LuArrowRight /></a>
            {offers_sign_up.then(|| view! { <a href=paths::SIGN_UP class="button h-11 px-5 text-base">"Create an account"</a> })}
        </div>
    };
    // A company's own domain is no place for our pitch.
    if let Some(Brand { name, .. }) = Brand::get() {
        return frame(view! {
            <h1 class="text-center text-3xl font-semibold tracking-tight text-balance wrap-anywhere sm:text-5xl">"Short links of " <bdi>{name}</bdi></h1>
            {ways_in}
            {offers_shortener.then(|| view! { <Shortener /> })}
        }.into_any());
    }
    let demonstration = match offers_shortener {
        true => view! { <Shortener /> }.into_any(),
        false => view! { <Example base_url /> }.into_any(),
    };
    let features = [
        (
            LuZap,
            "Quick to make, quick to follow",
            "Paste a URL and the short link is on your clipboard, with a QR code to match.",
        ),
        (
            LuChartLine,
            "Numbers you can trust",
            "Each click is counted once, in your own time zone, and bots are set apart.",
        ),
        (
            LuShieldCheck,
            "Private by design",
            "Visitors get no cookie and no script, and their addresses are never stored.",
        ),
    ];
    let feature = |(icon, title, text)| {
        view! {
            <li class="card p-5">
                <Icon icon class="icon size-5 text-accent" />
                <h2 class="mt-3 text-base font-semibold">{title}</h2>
                <p class="mt-1 text-muted">{text}</p>
            </li>
        }
    };
    frame(
        view! {
            <Meta name="description" content=PITCH />
            <div class="mx-auto max-w-2xl text-center">
                <h1 class="text-4xl font-semibold tracking-tight text-balance sm:text-6xl">
                    "Short links that " <span class="text-accent">"keep count"</span>
                </h1>
                <p class="mx-auto mt-5 max-w-lg text-lg text-balance text-muted">{PITCH}</p>
                {ways_in}
            </div>
            {demonstration}
            <ul class="mt-14 grid gap-4 sm:grid-cols-3">{features.map(feature)}</ul>
        }
        .into_any(),
    )
}

fn frame(content: AnyView) -> AnyView {
    view! {
        <Title text="Short links" />
        <div class="backdrop min-h-dvh">
            <header class="mx-auto max-w-5xl px-4 py-4 sm:px-6">
                <Logo />
            </header>
            <main class="mx-auto max-w-5xl px-4 pt-12 pb-16 sm:px-6 sm:pt-20">{content}</main>
            <footer class="px-4 pb-10 text-center text-muted">
                "Has a short link led you somewhere harmful? "
                <a href=paths::REPORT class="link underline">"Report a link"</a>
            </footer>
        </div>
    }
    .into_any()
}

#[component]
fn Example(base_url: String) -> impl IntoView {
    view! {
        <figure class="card mx-auto mt-14 max-w-lg p-4 shadow-lg shadow-black/5" aria-label="An example">
            <p class="truncate text-base"><span class="text-muted">{format!("{}/", bare_url(&base_url))}</span><b class="font-semibold">"launch"</b></p>
            <p class="mt-1 flex items-center gap-1.5 text-muted">
                <Icon icon=LuCornerDownRight class="icon size-3.5" />
                <span class="truncate">"example.com/blog/2027/introducing-version-two?utm_source=newsletter"</span>
            </p>
        </figure>
    }
}

/// For a server that lets anyone make links.
#[component]
fn Shortener() -> impl IntoView {
    let (text, outcome) = (RwSignal::new(String::new()), Outcome::latest());
    let (action, form) = use_form::<ShortenAnonymously>("anonymous", &["long_url"], move |made| {
        text.set(String::new());
        outcome.set(Some(made));
    });
    view! {
        <section class="card mx-auto mt-14 max-w-xl px-4 pt-4 shadow-lg shadow-black/5" aria-label="Shorten a URL">
            <ActionForm action attr:class="mb-4 space-y-3">
                <div class="builder-line">
                    <Field form name="long_url" label="Destination URL" kind="url" text placeholder="Paste a long URL" required=true />
                    <Submit form class="button button-primary h-11 px-5">"Shorten"</Submit>
                </div>
                <FormError form />
                <p class="text-xs text-muted">"No account needed. With one, you can edit your links and see their clicks."</p>
            </ActionForm>
            <OutcomeNotice outcome />
        </section>
    }
}
