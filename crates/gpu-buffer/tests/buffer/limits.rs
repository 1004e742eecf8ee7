use std::hint::black_box;
use std::sync::mpsc;

use gpu_buffer::{Buffer, Ordering};

use crate::rig::lossless;

#[test]
fn a_callback_may_use_nearly_all_of_its_stack() {
    const NEARLY_ALL: usize = (8 << 20) - (256 << 10);
    let (sender, used) = mpsc::channel();
    let callback = move |_: gpu_buffer::Batch| {
        let frame = [1_u8; NEARLY_ALL];
        sender.send(black_box(&frame).len()).unwrap();
    };
    let buffer = Buffer::new(lossless(4096, Ordering::Ordered), callback).unwrap();
    _ = buffer.write(0, 0, &0_u64).unwrap();
    buffer.flush().unwrap();
    assert_eq!(used.try_recv(), Ok(NEARLY_ALL));
}
