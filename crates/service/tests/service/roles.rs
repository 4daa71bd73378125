//! Which credential passes which check. Signatures then hold each use case to its role.

use model::{Access, ProblemCode};
use service::{Member, Result};

use crate::{
    people::{ANN, with_admin},
    world::{new_user, refusal},
};

fn roles_of(member: &Member) -> Vec<&'static str> {
    let actor = member.actor();
    let checks: [(_, Result<()>); 5] = [
        ("editor", member.editor().map(drop)),
        ("owner", member.owner().map(drop)),
        ("account holder", actor.account_holder().map(drop)),
        ("admin", actor.admin().map(drop)),
        ("user admin", actor.user_admin().map(drop)),
    ];
    let (passed, refused): (Vec<_>, Vec<_>) = checks.into_iter().partition(|(_, it)| it.is_ok());
    for (role, check) in refused {
        assert_eq!(refusal(check).code, ProblemCode::Forbidden, "{role}");
    }
    passed.into_iter().map(|(role, _)| role).collect()
}

#[tokio::test]
async fn a_key_manages_no_account_and_a_read_only_one_changes_nothing() {
    let (world, admin) = with_admin().await;
    let (ann, _) = world.signed_up(new_user(ANN)).await;
    assert_eq!(roles_of(&ann), ["editor", "owner", "account holder"]);
    assert_eq!(roles_of(&world.by_key(&ann, Access::Full).await), ["editor"]);
    assert_eq!(roles_of(&admin), ["editor", "owner", "account holder", "admin", "user admin"]);
    assert_eq!(roles_of(&world.by_key(&admin, Access::Full).await), ["editor", "admin"]);
    for member in [ann, admin] {
        assert!(roles_of(&world.by_key(&member, Access::ReadOnly).await).is_empty());
    }
}

#[tokio::test]
async fn links_belong_to_a_first_workspace_that_has_its_users_id() {
    let (world, admin) = with_admin().await;
    world.alias(&admin, "menu").await.unwrap();
    let rows = world.rows(store::Table::Urls).await;
    assert_eq!(rows[0].bytes("owner_user_id"), admin.user().id.to_string().as_bytes());
    assert_eq!(admin.workspace().owners(), [admin.user().id.first_workspace()]);
}
