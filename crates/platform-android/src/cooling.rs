use std::thread;
use std::time::{Duration, Instant};

use machine_noise::Snapshot;
use supervise::CancelToken;

use crate::adb::Adb;
use crate::{Error, Notice, Options};

const STEP: Duration = Duration::from_millis(250);

/// Returns once the device is cool enough. If it has no thermometer, the limit is dropped.
pub(crate) fn wait(
    adb: &Adb,
    options: &mut Options,
    on_notice: &mut dyn FnMut(Notice),
    cancel: &CancelToken,
) -> Result<(), Error> {
    let (Some(limit), since) = (options.max_temperature, Instant::now()) else { return Ok(()) };
    for look in 0.. {
        let Some(heat) = Snapshot::parse(&adb.shell(&Snapshot::script(), cancel)?.1).hottest()
        else {
            options.max_temperature = None;
            on_notice(Notice::NoThermometer);
            break;
        };
        if heat.celsius <= limit {
            break;
        } else if since.elapsed() >= options.cooling_patience {
            return Err(Error::TooHot { heat, limit, waited: since.elapsed() });
        } else if look == 0 {
            on_notice(Notice::Cooling(heat));
        }
        // Each look warms it a little, so they grow rarer.
        (0..=look.min(20)).take_while(|_| !cancel.is_cancelled()).for_each(|_| thread::sleep(STEP));
    }
    Ok(())
}
