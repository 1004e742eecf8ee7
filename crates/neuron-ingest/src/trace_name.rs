//! What the name of an NTFF says.

/// Put after a NEFF's stem where a capture would otherwise overwrite a trace of something else.
pub(crate) const REPLAY: &str = "_replay";

#[derive(Debug, PartialEq)]
pub(crate) struct TraceName<'a> {
    /// The stem, less a capture's `_rank_` and `_exec_`.
    pub(crate) base: &'a str,
    /// The NEFF's id, if the runtime wrote the trace.
    pub(crate) runtime_id: Option<&'a str>,
    pub(crate) rank: Option<u32>,
    pub(crate) execution: Option<u32>,
    /// The last part of the profile's name.
    pub(crate) core: String,
}

impl<'a> TraceName<'a> {
    pub(crate) fn of(stem: &'a str) -> Self {
        let execution = split_digits(stem, "_exec_");
        let once = execution.map_or(stem, |(rest, _)| rest);
        let ranked = once.rmatch_indices("_rank_").find_map(|(at, mark)| {
            let digits = once[at + mark.len()..].split(|it: char| !it.is_ascii_digit()).next()?;
            (!digits.is_empty()).then_some((&once[..at], digits))
        });
        let base = ranked.map_or(once, |(base, _)| base);
        let on_core = split_digits(base, "_vnc_");
        let id = on_core
            .filter(|_| base == stem)
            .map(|(rest, _)| split_digits(rest, "_instid_").map_or(rest, |(id, _)| id));
        Self {
            base,
            runtime_id: id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())),
            rank: ranked.or(on_core).and_then(|(_, digits)| digits.parse().ok()),
            execution: execution.and_then(|(_, digits)| digits.parse().ok()),
            core: match (ranked, on_core) {
                (Some((_, rank)), _) => format!("nc{rank}"),
                (_, Some((_, core))) => format!("vnc_{core}"),
                _ => base.to_owned(),
            },
        }
    }

    /// The stems that its NEFF may have, the likeliest first.
    pub(crate) fn neff_stems(&self, stem: &str) -> Vec<String> {
        let mut stems =
            Vec::from_iter(capture_stems(stem).into_iter().chain([self.base]).map(str::to_owned));
        if let Some(id) = self.runtime_id {
            stems.extend([format!("neff_{id}_{}", self.core), format!("neff_{id}")]);
        }
        let first_try = split_digits(self.base, REPLAY).map(|(stem, _)| stem);
        stems.extend(
            first_try.into_iter().chain(self.base.strip_prefix("profile_")).map(str::to_owned),
        );
        stems
    }
}

/// The stems that a capture may have been given, if it wrote this one. It adds `_rank_<R>` and `_exec_<N>`.
pub(crate) fn capture_stems(stem: &str) -> [&str; 3] {
    let strip = |text, mark| split_digits(text, mark).map_or(text, |(rest, _)| rest);
    let once = strip(stem, "_exec_");
    [stem, once, strip(once, "_rank_")]
}

/// `profile_nc_<C>_session_<S>` is the trace of all that a core ran.
pub(crate) fn is_of_session(stem: &str) -> bool {
    let core = split_digits(stem, "_session_").and_then(|(rest, _)| split_digits(rest, "_nc_"));
    core.is_some_and(|(start, _)| start == "profile")
}

/// Splits `<rest><mark><digits>` into the rest and the digits.
pub(crate) fn split_digits<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let (rest, digits) = text.rsplit_once(mark)?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then_some((rest, digits))
}
