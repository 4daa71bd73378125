//! When a certificate may be ordered.

use jiff::SignedDuration;
use service::{Certificates, Issued, OrderFailure, OrderPermit, Service};

use crate::world::{World, settings};

const CA: &str = "https://ca.example/dir";
const OTHER_CA: &str = "https://other-ca.example/dir";
const HOST: &str = "s.example.net";
const OTHER_HOST: &str = "b.example.net";
const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

type Outcome = Result<Issued, OrderFailure>;

fn issued(world: &World) -> Issued {
    let in_days = |days: i64| world.clock.now() + SignedDuration::from_hours(24 * days);
    Issued {
        chain: "chain".into(),
        key: "key".into(),
        expires_at: in_days(90),
        renew_at: in_days(60),
    }
}

fn not_validated() -> Outcome {
    Err(OrderFailure::NotValidated("Nobody answers.".into()))
}

async fn begin(service: &Service, host: &str, ca: &str) -> Option<OrderPermit> {
    service.certificates.begin_order(host, ca).await.unwrap()
}

/// Whether it was allowed.
async fn order(world: &World, host: &str, ca: &str, outcome: Outcome) -> bool {
    let Some(permit) = begin(&world.service, host, ca).await else { return false };
    world.service.certificates.end_order(&permit, ca, &outcome).await.unwrap();
    true
}

/// The certificate of [`HOST`], and whether an order is due.
async fn read(service: &Service, ca: &str) -> (Option<Issued>, bool) {
    let (_, issued, is_due) =
        service.certificates.read(vec![HOST.into()], ca).await.unwrap().remove(0);
    (issued, is_due)
}

async fn is_due_after_exactly(world: &World, seconds: u64) -> bool {
    world.wait(seconds - 1);
    let is_early = read(&world.service, CA).await.1;
    world.wait(1);
    !is_early && read(&world.service, CA).await.1
}

#[tokio::test]
async fn one_order_runs_at_a_time_and_every_instance_gets_its_certificate() {
    let world = World::new(settings()).await;
    let (one, other) = (&world.service, &world.instance());
    let (first, second) = tokio::join!(begin(one, HOST, CA), begin(other, HOST, CA));
    let permit = first.xor(second).expect("exactly one has the permit");
    for service in [one, other] {
        assert!(begin(service, OTHER_HOST, CA).await.is_none());
    }

    one.certificates.end_order(&permit, CA, &Ok(issued(&world))).await.unwrap();
    assert!(read(other, CA).await == (Some(issued(&world)), false));
    assert!(begin(other, HOST, CA).await.is_none());
    assert!(begin(other, OTHER_HOST, CA).await.is_some());
}

#[tokio::test]
async fn a_lease_runs_out_and_its_late_holder_cannot_end_the_next() {
    let world = World::new(settings()).await;
    let (late, other) = (begin(&world.service, HOST, CA).await.unwrap(), world.instance());
    world.wait(Certificates::LEASE.unsigned_abs().as_secs() - 1);
    assert!(begin(&other, OTHER_HOST, CA).await.is_none());
    world.wait(1);
    assert!(begin(&other, OTHER_HOST, CA).await.is_some());

    world.service.certificates.end_order(&late, CA, &not_validated()).await.unwrap();
    assert!(begin(&world.service, "c.example.net", CA).await.is_none());
}

#[tokio::test]
async fn a_failing_name_is_tried_at_most_five_times_in_any_hour_even_by_a_server_that_crashes() {
    for crashes in [false, true] {
        let (world, mut minutes) = (World::new(settings()).await, Vec::new());
        for minute in 0..12 * 60 {
            if read(&world.service, CA).await.1
                && let Some(permit) = begin(&world.service, HOST, CA).await
            {
                minutes.push(minute);
                if !crashes {
                    world
                        .service
                        .certificates
                        .end_order(&permit, CA, &not_validated())
                        .await
                        .unwrap();
                }
            }
            world.wait(60);
        }
        assert!(minutes.len() > 5, "it gave up: {minutes:?}");
        assert!(minutes.windows(6).all(|six| six[5] - six[0] > 60), "{minutes:?}");
    }
}

#[tokio::test]
async fn orders_stay_under_300_in_three_hours_even_across_the_end_of_a_count() {
    let world = World::new(settings()).await;
    assert!(order(&world, HOST, CA, Ok(issued(&world))).await);
    let mut orders = 0;
    for wait in [3 * HOUR - 1, 1] {
        world.wait(wait);
        let before = orders;
        while order(&world, &format!("h{orders}.example.net"), CA, Ok(issued(&world))).await {
            orders += 1;
            assert!(orders < 300);
        }
        assert!(orders > before + 100, "{before}, then {orders}");
    }
}

#[tokio::test]
async fn waits_double_during_an_outage_which_counts_as_no_refusal() {
    let world = World::new(settings()).await;
    for seconds in [5, 10, 20, 40, 80, 160, 320, 600, 600] {
        assert!(order(&world, HOST, CA, Err(OrderFailure::Unreachable("Down.".into()))).await);
        assert!(is_due_after_exactly(&world, seconds).await, "{seconds}");
    }
    assert!(order(&world, HOST, CA, not_validated()).await);
    assert!(is_due_after_exactly(&world, 120).await);
}

#[tokio::test]
async fn a_renewal_that_the_ca_limits_waits_for_hours_and_keeps_the_certificate() {
    let world = World::new(settings()).await;
    let first = issued(&world);
    assert!(order(&world, HOST, CA, Ok(first.clone())).await);
    assert!(is_due_after_exactly(&world, 60 * DAY).await);
    assert!(order(&world, HOST, CA, Err(OrderFailure::RateLimited("Too many.".into()))).await);
    assert!(is_due_after_exactly(&world, 3 * HOUR).await);
    assert!(read(&world.service, CA).await.0 == Some(first));
}

#[tokio::test]
async fn a_change_of_ca_orders_at_once_and_serves_the_old_certificate_meanwhile() {
    let world = World::new(settings()).await;
    assert!(order(&world, HOST, CA, Ok(issued(&world))).await);
    assert!(order(&world, OTHER_HOST, CA, not_validated()).await);
    world.service.certificates.set_account(CA, Some("account")).await.unwrap();

    let first = issued(&world);
    world.wait(10);
    let restarted = world.instance();
    world.wait(1);
    assert!(read(&restarted, OTHER_CA).await == (Some(first), true));
    assert_eq!(restarted.certificates.account(OTHER_CA).await.unwrap(), None);
    for host in [HOST, OTHER_HOST] {
        let permit = begin(&restarted, host, OTHER_CA).await.unwrap();
        restarted.certificates.end_order(&permit, OTHER_CA, &Ok(issued(&world))).await.unwrap();
        assert!(begin(&world.service, host, CA).await.is_none(), "the old instance fights back");
    }
}

#[tokio::test]
async fn names_that_never_passed_leave_orders_for_the_others() {
    let world = World::new(settings()).await;
    let hosts = Vec::from_iter((0..60).map(|n| format!("h{n}.example.net")));
    let mut orders = 0;
    for _ in 0..3 {
        for host in &hosts {
            orders += u32::from(order(&world, host, CA, not_validated()).await);
        }
        world.wait(600);
    }
    assert_eq!(orders, 70);
    assert!(order(&world, HOST, CA, Ok(issued(&world))).await);
}
