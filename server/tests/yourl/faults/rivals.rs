//! Several servers on one data folder.

use super::await_counting;
use crate::harness::{DESTINATION, Deployment, SERVE, TestApp, assert_has, poll};

const REFUSAL: &str = "another yourl server is using it";

#[test]
fn of_servers_that_start_together_exactly_one_serves() {
    let deployment = Deployment::embedded();
    let mut serving = 0;
    for server in &mut [(); 4].map(|()| deployment.start(&SERVE)) {
        let has_decided = |output: &String| output.contains("running") || output.contains(REFUSAL);
        if poll(|| server.stdout() + &server.log(), has_decided).contains(REFUSAL) {
            server.finish().refused();
        } else {
            serving += 1;
        }
    }
    assert_eq!(serving, 1);
}

#[test]
fn a_second_server_disturbs_no_click_and_takes_over_once_the_first_is_dead() {
    let mut first = TestApp::embedded(&[]);
    let user = first.user();
    let code = user.new_link();
    for _ in 0..3 {
        (0..10).for_each(|_| first.visit(&code).leads_to(DESTINATION));
        assert_has(&first.deployment.run(&SERVE).refused(), REFUSAL);
    }
    first.visit(&code).leads_to(DESTINATION);
    first.process.kill();

    let second = first.deployment.serve(&[]);
    await_counting(&second, &user.at(&second));
    assert_eq!(user.at(&second).clicks(&code), 31);
}
