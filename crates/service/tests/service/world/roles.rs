//! Tests hold each caller as a `Member`, and take from it the role that a use case needs.

use service::{AccountHolder, Admin, Editor, Member, Operator, Owner, UserAdmin};

#[expect(clippy::disallowed_methods, reason = "tests stand in for the command line")]
pub fn operator() -> &'static Operator {
    leak(Operator::of_command_line())
}

pub fn as_operator() -> Member {
    operator().admin().actor().clone().enter_workspace()
}

/// Each panics if the check refuses.
pub trait Roles {
    fn as_editor(&self) -> &'static Editor;
    fn as_owner(&self) -> &'static Owner;
    fn as_account_holder(&self) -> &'static AccountHolder;
    fn as_admin(&self) -> &'static Admin;
    fn as_user_admin(&self) -> &'static UserAdmin;
}

impl Roles for Member {
    fn as_editor(&self) -> &'static Editor {
        leak(self.editor().unwrap())
    }

    fn as_owner(&self) -> &'static Owner {
        leak(self.owner().unwrap())
    }

    fn as_account_holder(&self) -> &'static AccountHolder {
        leak(self.actor().account_holder().unwrap())
    }

    fn as_admin(&self) -> &'static Admin {
        leak(self.actor().admin().unwrap())
    }

    fn as_user_admin(&self) -> &'static UserAdmin {
        leak(self.actor().user_admin().unwrap())
    }
}

/// So that a future that is awaited later can hold it.
fn leak<T>(role: T) -> &'static T {
    Box::leak(Box::new(role))
}
