//! What fails the gate.

use benchsweep_analysis::{Ack, Change, Expectations, Rules, State, changes, obstacles};
use benchsweep_model::History;
use jiff::{SignedDuration, Timestamp};

use crate::lab::Lab;
use crate::{by, found};

fn fails(history: &History) -> bool {
    found(history).iter().any(Change::fails_gate)
}

#[test]
fn hundreds_of_unchanged_series_on_a_busy_machine_are_almost_always_quiet() {
    for lab in [Lab { benchmarks: 12, ..Lab::default() }, Lab { benchmarks: 300, sizes: &[2.0], ..Lab::default() }] {
        let nights = (1..=8).flat_map(|seed| (4..=100).step_by(4).map(move |nights| (seed, nights)));
        let alarms =
            nights.filter(|&(seed, nights)| fails(&Lab { seed, nights, busy: true, ..lab.clone() }.history(|_| 1.0)));
        assert!(alarms.count() <= 2, "more than 1 in 100 of 200 nights");
    }
}

#[test]
fn a_first_bad_night_does_not_fail_it_but_a_repeat_does() {
    let lab = |nights| Lab { nights, benchmarks: 5, ..Lab::default() }.history(|at| by(1.35, at.night >= 50));
    assert!(!fails(&lab(51)) && fails(&lab(52)));
}

#[test]
fn what_is_no_longer_measured_no_longer_fails_it_but_what_is_measured_weekly_does() {
    let history = |is_measured: fn(usize) -> bool| {
        Lab { benchmarks: 2, nights: 140, ..Lab::default() }.history(|at| match at.benchmark {
            0 if !is_measured(at.night) => f64::NAN,
            benchmark => by(1.3, benchmark == 0 && at.night >= 60),
        })
    };
    let dropped = history(|night| night < 130);
    assert!(!fails(&dropped) && found(&dropped)[0].state == State::Open);
    assert!(fails(&history(|night| night % 7 == 0)));

    let mut expected = Expectations::default();
    assert!(obstacles(&dropped, &expected).is_empty());
    (expected.benchmarks, expected.machines) = (vec!["b0".into(), "b1".into()], vec!["m0".into(), "gpu".into()]);
    let reasons = [
        "the config expects the machine gpu, which has no results",
        "the benchmark b0 is stale: 10 commits measured since its last, 129",
    ];
    assert_eq!(obstacles(&dropped, &expected), reasons);
}

#[test]
fn a_nightly_job_that_has_stopped_goes_stale_once_the_branch_has_moved_on() {
    let lab = Lab { nights: 3, ..Lab::default() };
    let mut results = lab.results(|_| 1.0);
    results.runs.iter_mut().for_each(|run| run.measured_at = Some(Timestamp::UNIX_EPOCH));
    let mut lineage = lab.history(|_| 1.0).lineage().clone();
    let mut expected = Expectations::default();
    expected.benchmarks.push("b0".into());
    expected.deadline = Some((Timestamp::UNIX_EPOCH + SignedDuration::from_hours(100), SignedDuration::from_hours(72)));
    assert!(obstacles(&History::new(results.clone(), lineage.clone()), &expected).is_empty());
    lineage.insert(benchsweep_model::Commit::known("3", vec!["2".into()], Some(Timestamp::UNIX_EPOCH), ""));
    lineage.tips.push("3".into());
    assert!(obstacles(&History::new(results, lineage), &expected)[0].contains("the branch has moved on"));
}

#[test]
fn an_ack_survives_a_bisect_but_covers_nothing_worse_or_wider() {
    let lab = Lab { machines: 2, ..Lab::default() };
    let history = |factor: f64, every: usize, machines: usize| {
        lab.history(
            |at| if at.night % every == 0 { by(factor, at.night >= 43 && at.machine < machines) } else { f64::NAN },
        )
    };
    let mut rules = Rules::default();
    rules.acks.push(Ack::of(&found(&history(1.2, 8, 1))[0], "meant"));
    let state = |history| changes(&history, &rules)[0].state;
    assert_eq!(state(history(1.2, 1, 1)), State::Acknowledged);
    assert_eq!([state(history(1.4, 1, 1)), state(history(1.2, 1, 2))], [State::Open; 2]);
}
