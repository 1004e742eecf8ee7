//! The dumps and the log of jobs that are too large to simulate.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

/// A file system allows only so many links to one file.
const LINKS: u32 = 50_000;
const FRAMES: u32 = 30;

/// Rank 1 is stuck. The other ranks' files are links to a few, which `fr-read` cannot tell.
pub(super) fn dumps(folder: &Path, ranks: u32, entries: u32, sizes_vary: bool) -> Result<()> {
    fs::create_dir_all(folder)?;
    let path = |rank: u32| folder.join(format!("rank_{rank}"));
    fs::write(path(1), dump(ranks, entries, false, sizes_vary))?;
    for rank in (0..ranks).filter(|&rank| rank != 1) {
        match rank % LINKS {
            0 => fs::write(path(rank), dump(ranks, entries, true, sizes_vary))?,
            place => fs::hard_link(path(rank - place), path(rank))?,
        }
    }
    Ok(())
}

/// As PyTorch pickles: each text and frame is written once, and then referred to.
#[derive(Default)]
struct Pickle {
    bytes: Vec<u8>,
    memo: HashMap<String, u8>,
}

impl Pickle {
    fn code(&mut self, code: &[u8]) -> &mut Self {
        self.bytes.extend(code);
        self
    }

    fn once(&mut self, key: &str, write: impl FnOnce(&mut Self)) -> &mut Self {
        if let Some(&slot) = self.memo.get(key) {
            return self.code(&[b'h', slot]);
        }
        write(self);
        let slot = self.memo.len() as u8;
        self.memo.insert(key.to_owned(), slot);
        self.code(&[b'q', slot])
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.once(text, |own| {
            _ = own.code(b"X").code(&(text.len() as u32).to_le_bytes()).code(text.as_bytes())
        })
    }

    fn number(&mut self, number: u32) -> &mut Self {
        self.code(b"J").code(&number.to_le_bytes())
    }

    fn frame(&mut self, line: u32) {
        self.once(&format!("frame {line}"), |own| {
            own.code(b"}(").text("name").text("forward").text("filename").text("model.py");
            own.text("line").number(line).code(b"u");
        });
    }
}

fn dump(ranks: u32, finished: u32, is_waiting: bool, sizes_vary: bool) -> Vec<u8> {
    let mut pickle = Pickle::default();
    pickle.code(b"\x80\x02}(").text("version").text("2.10").text("pg_config").code(b"}(").text("0");
    let members = format!("{:?}", Vec::from_iter(0..ranks));
    pickle.code(b"}(").text("desc").text("default_pg").text("ranks").text(&members).code(b"uu");
    pickle.text("entries").code(b"](");
    for id in 0..finished + u32::from(is_waiting) {
        pickle.code(b"}(").text("frames").code(b"](");
        (0..FRAMES).for_each(|line| pickle.frame(line + id % 2));
        pickle.code(b"e").text("process_group").text("0").text("default_pg").code(b"\x86");
        pickle.text("profiling_name").text(["nccl:all_reduce", "nccl:all_to_all"][id as usize % 2]);
        pickle.text("state").text(if id < finished { "completed" } else { "scheduled" });
        pickle.text("record_id").number(id).text("collective_seq_id").number(id + 1);
        let tokens = if sizes_vary { 1000 + id } else { 1000 };
        for side in ["input", "output"] {
            pickle
                .text(&format!("{side}_sizes"))
                .code(b"](](")
                .number(tokens)
                .number(4096)
                .code(b"ee");
            pickle.text(&format!("{side}_dtypes")).code(b"](").text("BFloat16").code(b"e");
        }
        pickle.code(b"u");
    }
    pickle.code(b"eu.");
    pickle.bytes
}

/// About 1 GB of 64 ranks' usual lines, and then the time-outs of all but one.
pub(super) fn log(path: &Path) -> Result<()> {
    let mut log = BufWriter::new(File::create(path)?);
    for line in 0..7_400_000_u32 {
        let (rank, step) = (line % 64, line / 64);
        let loss = f64::from(line % 9973) / 1e3;
        match line % 10 {
            0 => writeln!(
                log,
                "{rank:2}: gpu{:03}:39137:39146 [{}] NCCL INFO AllReduce: opCount {step:x} sendbuff 0x7f3a2c000000 count 3475456 datatype 9 op 0 root 0 comm 0x55015067effa [nranks=64]",
                rank / 8,
                rank % 8
            )?,
            _ => writeln!(
                log,
                "{rank:2}: [rank{rank}]: 2026-10-11 08:29:10,123 INFO train: step {step} | loss {loss:.4} | lr 3.000e-04 | grad norm 1.234 | 41234 tokens/s | mfu 41.2%"
            )?,
        }
    }
    for rank in 1..64 {
        writeln!(
            log,
            "{rank:2}: [rank{rank}]:[E1011 09:01:11.819715407 ProcessGroupNCCL.cpp:685] [Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600024 milliseconds before timing out."
        )?;
    }
    Ok(log.flush()?)
}
