//! Acting on what is typed, once the typing pauses.

use std::{future::Future, time::Duration};

use leptos::{prelude::*, task::spawn_local};

use crate::{Failure, browser};

const PAUSE: Duration = Duration::from_millis(180);

/// Returns the function to call with each new text.
pub fn after_typing(act: impl Fn(String) + Copy + 'static) -> impl Fn(String) + Copy {
    let latest = StoredValue::new(0_u32);
    move |text| {
        latest.update_value(|latest| *latest += 1);
        let generation = latest.get_value();
        spawn_local(async move {
            browser::sleep(PAUSE).await;
            if latest.try_get_value() == Some(generation) {
                act(text);
            }
        });
    }
}

/// The server's answer about the text as it now is; `None` until there is one. It is only a
/// hint, so a failure is not shown: sending the form will show it.
pub fn ask_while_typing<T, F>(text: RwSignal<String>, ask: fn(String) -> F) -> ReadSignal<Option<T>>
where
    T: Send + Sync + 'static,
    F: Future<Output = Result<T, Failure>> + 'static,
{
    let (answer, set_answer) = signal(None);
    let typed = after_typing(move |asked: String| {
        if asked.is_empty() {
            return;
        }
        spawn_local(async move {
            let reply = ask(asked.clone()).await;
            if text.try_get_untracked() == Some(asked) {
                set_answer.try_set(reply.ok());
            }
        });
    });
    Effect::new(move || {
        set_answer.set(None);
        typed(text.get());
    });
    answer
}
