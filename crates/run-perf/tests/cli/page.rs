//! `--html`, as headless Chromium sees it.

use serde_json::json;

use crate::desk::Desk;

fn document(desk: &Desk) -> Option<String> {
    let page = test_rig::rendered(&desk.path.join("page.html"))?;
    assert!(!page.contains("<script") && !page.contains("src=") && !page.contains("href=\"http"));
    Some(page)
}

#[test]
fn two_sides_show_intervals_samples_commands_and_the_machine() {
    let desk =
        Desk::with_suite(json!({"flags": ["--log=calls"], "units": "score", "run_count": 6}));
    desk.measure(
        "--extra-flags '--drift=2 <i>' --extra-flags-secondary --drift=1 --html page.html",
    );
    let Some(page) = document(&desk) else { return };
    assert!(
        page.contains("\"improved\">1 improved</h1>") && page.contains(r#"<tr class="improved">"#),
        "{page}"
    );
    assert_eq!(page.matches(r#"class="interval""#).count(), 1);
    let lines = page
        .split("points=\"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().split(' ').count());
    assert_eq!(Vec::from_iter(lines), [6, 6]);
    assert!(
        page.contains("--drift=2 '&lt;i&gt;' m.js")
            && page.contains("--drift=1 m.js")
            && page.contains("<dt>Cores</dt>")
    );
}

#[test]
fn one_side_shows_its_samples() {
    let desk = Desk::with_suite(json!({}));
    desk.measure("--html page.html");
    let Some(page) = document(&desk) else { return };
    assert!(
        page.contains(">Results of 1 trace</h1>") && page.contains(r#"points="250,300 750,0""#),
        "{page}"
    );
    assert!(page.contains("<h2>Commands</h2>") && !page.contains(r#"class="interval""#));
}

#[test]
fn names_stay_text_and_what_needs_attention_comes_first() {
    let desk =
        crate::compare::stored(&[json!({"graphs": ["new"], "units": "<u>", "results": [1]})]);
    desk.run("compare --html page.html --fail-on-regression 1 old.json new.json");
    let Some(page) = document(&desk) else { return };
    assert!(
        page.contains("S/&lt;b&gt;|x") && !page.contains("<b>") && !page.contains("<u>"),
        "{page}"
    );
    let classes = page.split("<tr class=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    assert_eq!(Vec::from_iter(classes), ["regressed", "regressed", "new", "unchanged"]);
}
