//! Where the ranks are, in a line for each set of ranks.

use flight_recorder::{Frame, SharedStack, user_frame};

/// As in `train.py:41 in main, calling all_reduce`.
pub(crate) fn place(stack: &SharedStack) -> String {
    let frames = &stack.frames;
    let own = user_frame(frames.iter()).or(frames.first());
    let Some(place) = frames.iter().position(|frame| Some(frame) == own) else {
        return String::new();
    };
    let is_wrapper =
        |frame: &&Frame| ["wrapper", "_wrapped_call_impl", "_call_impl"].contains(&&*frame.name);
    match frames[..place].iter().rfind(|frame| !is_wrapper(frame)) {
        Some(called) => format!("{}, calling {}", frames[place], called.name),
        None => frames[place].to_string(),
    }
}
