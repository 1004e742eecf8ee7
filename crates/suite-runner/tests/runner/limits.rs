use serde_json::json;
use supervise::Ending;

use crate::{ended, one_side, plan, run};

#[test]
fn the_output_quoted_in_an_error() {
    let quoted = |stdout: &str| {
        let (outcome, _) = run(plan(json!({})), one_side(), |_| ended(Ending::Exited(1), stdout));
        outcome.primary.errors()[0].split_once("ends:\n").unwrap().1.to_owned()
    };
    for most in ["x".repeat(2000), ["line"; 20].join("\n")] {
        assert_eq!(quoted(&most), most);
        assert_eq!(quoted(&format!("\n{most}")), most);
    }
}

#[cfg(unix)]
mod processor {
    use result_tracker::Results;
    use serde_json::json;

    use crate::{one_side, plan, prints, run, values};

    /// One run, whose processor is this shell script.
    fn processed(script: &str, timeout: f64) -> Results {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("p.sh");
        std::fs::write(&path, script).unwrap();
        let mut options = one_side();
        options.python = Some("/bin/sh".into());
        let suite = json!({"run_count": 1, "timeout": timeout, "results_processor": path});
        run(plan(suite), options, |_| prints(1)).0.primary
    }

    #[test]
    fn its_output() {
        let results = processed("echo >&2; head -c 268435456 /dev/zero", 60.0);
        let error = &results.errors()[0];
        assert!(error.contains("p.sh") && error.contains("limit of 268435456 bytes"), "{error}");
    }

    #[test]
    fn it_may_outlast_a_short_time_out() {
        assert_eq!(values(&processed("cat", 1e-6)), [[1.0]]);
    }
}
