//! Several codes, domains, link options, blocks and repeatable creates.

mod access;
mod blocks;
mod codes;
mod creating;
mod domains;
mod forwarding;
mod glued_endings;
mod options;

use std::sync::atomic::Ordering;

use model::{Domain, Link, encode_code, split_link_name};
use service::{Service, path_on};

use crate::world::{Answer, Roles, World, answer, as_operator, operator};

const HOST: &str = "b.example.net";

async fn add_domain(world: &World, users: Option<&[&str]>) {
    let users = users.map(|users| users.iter().map(|&email| email.to_owned()).collect());
    let domain = Domain { host: HOST.into(), users, ..Domain::default() };
    world.service.domains.save(as_operator().as_admin(), domain).await.unwrap();
}

/// What a visitor gets for a link name.
async fn reach(service: &Service, name: &str) -> Answer {
    let (code, domain) = split_link_name(name);
    let path = encode_code(code);
    let path = domain.map_or_else(|| path.clone(), |domain| path_on(domain, &path));
    answer(&service.redirects.resolve(&path).await.unwrap(), service.now())
}

fn names(link: &Link) -> Vec<String> {
    link.codes.iter().map(|code| code.name()).collect()
}

/// Runs `work` on an instance that can make only so many writes, as if it died after them.
/// True if it wanted more.
async fn crash_after(world: &World, writes: usize, work: impl AsyncFnOnce(&Service)) -> bool {
    let (doomed, is_dead) = world.doomed_instance(writes);
    work(&doomed).await;
    doomed.finish_writes().await;
    is_dead.load(Ordering::SeqCst)
}

/// Lets the reconciler finish, after which the indexes must agree with the links.
async fn settle(world: &World) {
    world.reconcile_settled().await;
    world
        .service
        .indexes
        .check(operator(), false, &mut |found| panic!("an index {}", found.fault))
        .await
        .unwrap();
}
