//! Stages that run apart, each in a checkout of its own.

use serde_json::{Value, json};

use crate::project::Project;

fn plan(compiler: &str, program: &str) -> Value {
    let library = format!(
        "{program} -O2 -shared -fPIC heavy.c -Wl,-soname,libheavy.so.1 -o libheavy.so.1.0 && ln -sf libheavy.so.1.0 libheavy.so.1"
    );
    let build =
        format!("{library} && {program} -O2 main.c libheavy.so.1 \"-Wl,-rpath,$PWD\" -o app");
    json!({"compiler": compiler, "build": build})
}

/// A quarter of the counts are in `main`.
fn checkout(extra: &str) -> Project {
    let project = Project::new();
    project.write_program(&format!("volatile int sink; for (int i = 0; i < 30000; i++) {{ sink = i; {extra} }} printf(\"%u\\n\", heavy(90000));"));
    project
}

#[test]
fn a_profile_from_another_machine_builds_and_says_how_stale_it_is() {
    for (compiler, program) in [("clang", "clang-19"), ("gcc", "gcc")] {
        let Some(_) = test_rig::tool(program) else { return };
        let plan = plan(compiler, program);
        let (builder, trainer) = (checkout(""), Project::new());
        let made = builder.outcome(plan.clone(), "--stage instrument");
        trainer
            .cycle(plan.clone(), "--stage train")
            .failed_with("The instrument stage makes that folder");
        // As a CI system passes files on: with no links and no permissions.
        trainer.shell(&format!(
            "cp -rL --no-preserve=mode '{}' pgo-work; echo mine > app",
            made["instrumented"].as_str().unwrap()
        ));
        assert!(!builder.path.join("app").exists());
        drop(builder);
        let trained = trainer.outcome(plan.clone(), "--stage train --profile-data saved");
        assert_eq!(trainer.shell("cat app; ls libheavy* 2>/dev/null; true"), "mine\n");

        let build =
            format!("--stage build --profile-data '{}'", trained["profile"].as_str().unwrap());
        assert_eq!(checkout("").outcome(plan.clone(), &build)["stale"]["share"], 0.0);
        let moved = checkout("");
        moved.shell("sed -i '1i // A comment.' heavy.c");
        assert_eq!(moved.outcome(plan.clone(), &build)["stale"]["share"], 0.0);
        let edited = checkout("if (sink == -1) puts(\"\");");
        let stale = &edited.outcome(plan.clone(), &format!("{build} --no-measure"))["stale"];
        assert!((0.1..0.3).contains(&stale["changed"].as_f64().unwrap()), "{stale}");
        edited.cycle(plan, &format!("{build} --max-stale 5")).failed_with("and the limit is 5.0%");
        assert_eq!(edited.instrumented_files(), "");
    }
}

#[test]
fn a_profile_replaces_nothing_but_an_earlier_one() {
    let project = Project::new();
    project.write("src/a.c", "int a;");
    project.cycle(json!({}), "--stage train --profile-data app.c").failed_with("would overwrite");
    let plan = json!({"compiler": "gcc"});
    project
        .cycle(plan.clone(), "--stage train --profile-data src")
        .failed_with("not an earlier profile");
    project.cycle(plan, "--stage build --profile-data src").failed_with("no profile of GCC's");
}
