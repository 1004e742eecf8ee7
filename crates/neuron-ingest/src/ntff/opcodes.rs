//! The opcodes that have been seen beside the explorer's names for them.

/// An engine that runs this is waiting, and not busy.
pub(crate) const WAIT: u8 = 0xa0;

const NAMES: [(u8, &str); 19] = [
    (0x01, "LDWEIGHTS"),
    (0x02, "MATMUL"),
    (0x21, "ACTIVATE"),
    (0x23, "ACT_TABLE_LOAD"),
    (0x42, "TENSOR_REDUCE"),
    (0x43, "TENSOR_SCALAR"),
    (0x46, "COPY"),
    (0x47, "CAST"),
    (0x48, "RECIPROCAL"),
    (WAIT, "EVENT_SEMAPHORE"),
    (0xa2, "DRAIN"),
    (0xa4, "NOP"),
    (0xa5, "WRITE"),
    (0xa6, "NOTIFY"),
    (0xa9, "COMPARE_BRANCH"),
    (0xaa, "TENSOR_LOAD"),
    (0xb0, "EVENT_SEMAPHORE_RANGE_CLEAR"),
    (0xb1, "SET_ORDERING_MODE"),
    (0xb8, "DMA_DIRECT2D"),
];

/// Any other goes by its number.
pub(crate) fn name_of(opcode: u8) -> String {
    let known = NAMES.iter().find(|(number, _)| *number == opcode);
    known.map_or_else(|| format!("{opcode:#04x}"), |(_, name)| (*name).to_owned())
}
