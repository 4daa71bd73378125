//! The fleet guide and its files, against rules of Google's that no emulator applies.

use std::{fs, process::Command};

use testkit::{Emulator, Proxy};

use super::{deploy_file, on_bigtable};
use crate::harness::{PROJECT, assert_has, wait};

/// What the deploy script would apply, or else its complaint.
fn definition(part: &str, max_instances: &str) -> Result<String, String> {
    let output = Command::new(deploy_file("cloud-run/deploy"))
        .args([part, "--print"])
        .envs([("PROJECT", PROJECT), ("IMAGE", "image"), ("DOMAIN", "s.example")])
        .envs([("BALANCER_IP", "192.0.2.1"), ("MAX_INSTANCES", max_instances)])
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// The name or number after each `mark`.
fn words_after<'a>(text: &'a str, mark: &str) -> Vec<&'a str> {
    let word = |rest: &'a str| rest.split(|c: char| !c.is_alphanumeric() && c != '-').next();
    text.split(mark).skip(1).filter_map(word).collect()
}

#[test]
fn the_guide_and_every_definition_name_one_bigtable_instance_by_a_valid_id() {
    let guide = fs::read_to_string(deploy_file("../docs/guides/google-cloud.md")).unwrap();
    let id = words_after(&guide, "bigtable instances create ")[0];
    assert!((6..=33).contains(&id.len()), "{id}");
    assert_eq!(words_after(&guide, "--instance="), [id; 3]);
    for part in ["admin", "worker", "service"] {
        let definition = definition(part, "").unwrap();
        assert_eq!(words_after(&definition, &format!("bigtable://{PROJECT}/")), [id], "{part}");
        assert!(!definition.contains("${"), "{definition}");
    }
}

#[test]
fn a_region_fits_a_quota_of_twenty_cpus_unless_more_is_asked_for() {
    let cpus = |part, max_instances| {
        let definition = definition(part, max_instances).unwrap();
        let number = |mark| words_after(&definition, mark)[0].parse::<u32>().unwrap();
        number("maxScale: \"") * number("cpu: \"")
    };
    assert!(cpus("service", "") + cpus("worker", "") < 20);
    assert_eq!(cpus("service", "250"), 250);
    assert_has(&definition("service", "1").unwrap_err(), "MAX_INSTANCES");
}

#[test]
fn the_data_folder_is_the_images_own_and_belongs_to_its_user() {
    let image = fs::read_to_string(deploy_file("Dockerfile")).unwrap();
    let user = words_after(&image, "\nUSER ")[0];
    assert_has(&image, &format!("--chown={user}:{user} /data /data"));
    assert_has(&image, "YOURL_DATA_DIR=/data");
    assert!(!definition("service", "").unwrap().contains("mountPath"));
}

#[test]
fn init_waits_out_an_outage_of_bigtable_and_then_of_pubsub() {
    let (Some(bigtable), Some(pubsub)) = (Emulator::bigtable(), Emulator::pubsub()) else { return };
    let [store, queue] = [&bigtable, &pubsub].map(|emulator| wait(Proxy::start(&emulator.host())));
    store.cut();
    queue.cut();
    let fleet = on_bigtable(&store.host())
        .with("PUBSUB_EMULATOR_HOST", &queue.host())
        .with("YOURL_QUEUE", &format!("pubsub://{PROJECT}/clicks"));
    let mut init = fleet.start(&["init"]);
    init.await_output("--store");
    store.restore();
    init.await_output("--queue");
    queue.restore();
    assert_has(&init.finish().ok(), "The topic and its subscription are ready.");
    fleet.add_user(&[]);
}
