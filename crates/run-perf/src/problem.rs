use cli_support::{Diagnostic, Level};
use suite_model::{Problem, Severity};

pub(crate) fn diagnostic(problem: &Problem) -> Diagnostic<'_> {
    let level = match problem.severity {
        Severity::Note => Level::Note,
        Severity::Warning => Level::Warning,
        _ => Level::Error,
    };
    let plain = Diagnostic::new(level, &problem.message);
    problem
        .location
        .as_ref()
        .map_or(plain, |at| plain.at(at.path(), at.line(), at.column(), at.line_text()))
}
