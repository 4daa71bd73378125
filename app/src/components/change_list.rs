use leptos::prelude::*;
use model::LinkChange;

/// Before and after, with the part that differs marked.
pub fn change_list<'a>(changes: impl Iterator<Item = &'a LinkChange>) -> AnyView {
    let item = |LinkChange { short_code, field, before, after }: &LinkChange| {
        let start: usize = before
            .chars()
            .zip(after.chars())
            .take_while(|(a, b)| a == b)
            .map(|it| it.0.len_utf8())
            .sum();
        let ends = before[start..].chars().rev().zip(after[start..].chars().rev());
        let end: usize = ends.take_while(|(a, b)| a == b).map(|it| it.0.len_utf8()).sum();
        let line = |label: &'static str, text: &str, class: &'static str| {
            let (head, rest) = text.split_at(start);
            let [head, part, tail] =
                [head, &rest[..rest.len() - end], &rest[rest.len() - end..]].map(String::from);
            let nothing = text.is_empty().then_some("(nothing)");
            view! {
                <dt class="text-muted">{label}</dt>
                <dd class="min-w-0 wrap-anywhere"><bdi>{head}<mark class=class>{part}</mark>{tail}</bdi><span class="text-muted">{nothing}</span></dd>
            }
            .into_any()
        };
        view! {
            <li class="px-3 py-2">
                <p class="wrap-anywhere"><bdi class="font-semibold">{short_code.clone()}</bdi>" "<span class="text-muted">{field.replace("long_url", "destination").replace(['_', '.'], " ")}</span></p>
                <dl class="mt-0.5 grid grid-cols-[auto_1fr] gap-x-3 text-[13px]">
                    {line("Before", before, "rounded-sm bg-danger-soft text-danger")}
                    {line("After", after, "rounded-sm bg-accent-soft font-medium text-accent")}
                </dl>
            </li>
        }
        .into_any()
    };
    view! {
        <ul aria-label="Changes" tabindex="0" class="max-h-96 divide-y divide-line overflow-y-auto rounded-xl border border-line not-has-[li]:hidden">
            {changes.map(item).collect_view()}
        </ul>
    }
    .into_any()
}
