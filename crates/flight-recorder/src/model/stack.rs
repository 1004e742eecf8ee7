use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Shared;

/// Innermost first. Empty if none was recorded.
pub(crate) type Stack = Shared<[Shared<Frame>]>;

/// One call in a stack.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Frame {
    /// The function.
    pub name: String,
    /// Its file.
    pub filename: String,
    /// The line in that file.
    pub line: i64,
}

impl Frame {
    /// Whether it lies outside PyTorch, installed packages, Python's own library and native code.
    pub fn is_users(&self) -> bool {
        const LIBRARIES: [&str; 7] = [
            "site-packages",
            "dist-packages",
            "/torch/",
            "/torch_npu/",
            "/lib/python",
            "<frozen ",
            "distributed_c10d.py",
        ];
        const NATIVE: [&str; 7] = [".c", ".cc", ".cpp", ".h", ".hpp", ".so", "??"];
        let file = &self.filename;
        !file.is_empty()
            && !LIBRARIES.iter().any(|part| file.contains(part))
            && !NATIVE.iter().any(|end| file.ends_with(end))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{} in {}", self.filename, self.line, self.name)
    }
}

/// The innermost frame in the user's own code. If that is installed as a package, the innermost
/// in any package but PyTorch.
pub fn user_frame<'a>(mut stack: impl Iterator<Item = &'a Frame> + Clone) -> Option<&'a Frame> {
    let is_packaged = |frame: &&Frame| {
        frame.filename.contains("-packages/") && !frame.filename.contains("-packages/torch")
    };
    stack.clone().find(|frame| frame.is_users()).or_else(|| stack.find(is_packaged))
}

/// Whether a stack is inside a call of `torch.distributed` that waits for other ranks.
pub(crate) fn is_communicating(stack: &[Frame]) -> bool {
    let mut inside_libraries = stack.iter().take_while(|frame| !frame.is_users());
    inside_libraries.any(|frame| {
        frame.filename.ends_with("distributed_c10d.py") || frame.filename.ends_with("rendezvous.py")
    })
}
