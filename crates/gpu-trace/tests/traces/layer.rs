use gpu_trace::Layer;
use serde_json::json;
use test_rig::queried;
use tracing::field::Empty;
use tracing_subscriber::prelude::*;

use crate::rig::Trace;

#[test]
fn spans_are_slices_and_events_are_instants_with_their_fields() {
    let Trace { tracer, path, .. } = &Trace::new(|_| {});
    let subscriber = tracing_subscriber::registry().with(Layer::new(tracer.clone()));
    tracing::subscriber::with_default(subscriber, || {
        let step = tracing::info_span!("step", number = 3, loss = Empty);
        step.in_scope(|| {
            tracing::debug_span!("load", shape = ?[2, 3])
                .in_scope(|| tracing::warn!(tries = 2, "slow {}", "disk"));
            step.record("loss", 0.5);
        });
        // As a future does, each time that it is polled.
        step.in_scope(|| {});
    });
    tracer.close().unwrap();

    let query = "select name, depth, (select group_concat(substr(key, 7) || '=' || display_value, ' ')
        from (select * from args where arg_set_id = slice.arg_set_id and key like 'debug.%' order by key))
        from slice order by ts";
    let Some([slices]) = queried(path, [query]) else { return };
    let expected = json!([
        ["step", 0, "loss=0.5 number=3"],
        ["load", 1, "shape=[2, 3]"],
        ["slow disk", 2, "level=WARN target=traces::layer tries=2"],
        ["step", 0, "loss=0.5 number=3"],
    ]);
    assert_eq!(slices, expected);
}
