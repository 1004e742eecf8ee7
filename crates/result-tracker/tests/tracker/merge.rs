use result_tracker::{Origin, Results, Role, RunId, Sample};

/// One value of the trace `name`, from run 0.
fn part(name: &str, units: &str, edit: impl Fn(&mut Origin)) -> Results {
    let (mut results, mut origin) = (Results::default(), Origin::default());
    results.add_sample(&[name.into()], units, Sample::new(RunId(0), 1.0));
    edit(&mut origin);
    results.add_origin(origin);
    results
}

fn shard(shard: &str) -> Results {
    part(shard, "ms", |origin| origin.shard = shard.parse().ok())
}

fn merge(parts: &[&Results]) -> Result<Results, String> {
    Results::merge(["a", "b", "c"].into_iter().zip(parts.iter().copied()))
        .map_err(|error| error.to_string())
}

#[test]
fn shards_join_in_any_order_and_one_that_is_lacking_is_an_error() {
    let [one, two, three] = ["1/3", "2/3", "3/3"].map(shard);
    let all = merge(&[&three, &one, &two]).unwrap();
    assert_eq!(all, merge(&[&one, &two, &three]).unwrap());
    assert!(all.errors().is_empty() && all.traces().len() == 3);

    let some = merge(&[&one, &three]).unwrap();
    assert!(some.errors()[0].starts_with("Shard 2/3 was not"));
    assert_eq!(some.traces()[1], all.traces()[2]);
    assert!(merge(&[&some, &two]).unwrap().errors().is_empty());
}

#[test]
fn repeats_add_their_values_under_runs_of_their_own() {
    let [early, late] =
        ["1", "2"].map(|time| part("T", "ms", |origin| origin.started = time.into()));
    assert_eq!(
        merge(&[&late, &early]).unwrap().traces()[0].runs(),
        Some(&[RunId(0), RunId(1)][..])
    );
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let first = shard("1/2");
    let of_second = |edit: fn(&mut Origin)| {
        part("T", "ms", |origin| {
            origin.shard = "2/2".parse().ok();
            edit(origin);
        })
    };
    let cases = [
        (shard("1/2"), "hold the same shard"),
        (shard("2/3"), "same number of shards"),
        (of_second(|origin| origin.role = Some(Role::Baseline)), "different sides"),
        (
            of_second(|origin| origin.shard_set = Some("other".into())),
            "different suites, binaries or flags",
        ),
        (part("1/2", "s", |origin| origin.shard = "2/2".parse().ok()), r#"both "ms" and "s""#),
    ];
    for (second, cause) in cases {
        let error = merge(&[&first, &second]).unwrap_err();
        assert!(error.starts_with("a and b ") && error.contains(cause), "{error}");
    }
    let whole = part("T", "ms", |_| {});
    assert_eq!(merge(&[&whole, &whole]).unwrap_err(), "a and b hold the same runs");
}

#[test]
fn a_file_given_twice_is_refused_beside_one_with_the_same_values() {
    let mut twice = Results::default();
    twice.add_sample(&["A".into()], "ms", Sample::new(RunId(0), 1.0));
    let mut other = twice.clone();
    other.add_error("a run was lost");
    let error = Results::merge([("a", &other), ("b", &twice), ("c", &twice)]).unwrap_err();
    assert_eq!(error.to_string(), "b and c hold the same runs");
}
