//! Encodes an event that has only a name. Nearly all are such, and a thread that traces without
//! pause has to wait for the encoder. With `prost` it waits more than twice as long.

use super::proto::{EventType, NEEDS_STATE, PACKET_KEY};

/// No packet is longer, so each length takes one byte.
const LONGEST: usize = 64;

pub(super) struct BareEvent {
    pub(super) time: u64,
    pub(super) sequence: u32,
    pub(super) kind: EventType,
    pub(super) name_id: u64,
    pub(super) track: u64,
}

impl BareEvent {
    /// The fields and their order are those of `EventPacket` and `TrackEvent`.
    #[inline]
    pub(super) fn encode(&self, output: &mut Vec<u8>) {
        let mut packet = Packet { bytes: [0; LONGEST], len: 0 };
        packet.push(PACKET_KEY);
        packet.push(0);
        packet.number(8, self.time);
        packet.number(10, self.sequence.into());
        packet.push(11 << 3 | 2);
        packet.push(0);
        let event_start = packet.len;
        packet.number(9, self.kind as u64);
        if self.name_id != 0 {
            packet.number(10, self.name_id);
        }
        packet.number(11, self.track);
        packet.set_length_before(event_start);
        packet.number(13, NEEDS_STATE.into());
        packet.set_length_before(2);

        // A copy of a fixed length is faster.
        let end = output.len() + packet.len;
        output.extend_from_slice(&packet.bytes);
        output.truncate(end);
    }
}

struct Packet {
    bytes: [u8; LONGEST],
    len: usize,
}

impl Packet {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        self.bytes[self.len % LONGEST] = byte;
        self.len += 1;
    }

    #[inline(always)]
    fn number(&mut self, field: u8, mut value: u64) {
        self.push(field << 3);
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline(always)]
    fn set_length_before(&mut self, start: usize) {
        self.bytes[(start - 1) % LONGEST] = (self.len - start) as u8;
    }
}

#[cfg(test)]
#[test]
fn it_agrees_with_prost() {
    use prost::Message;

    use super::proto::{EventPacket, TrackEvent};

    for number in [0, 1, 127, 128, 1 << 40, u64::MAX] {
        let (time, sequence, name_id, track) = (number, number as u32, number, number);
        let mut ours = Vec::new();
        BareEvent { time, sequence, kind: EventType::End, name_id, track }.encode(&mut ours);
        let event = TrackEvent { event_type: 2, name_id, track, ..TrackEvent::default() };
        let packet = EventPacket { timestamp: time, sequence, event, flags: NEEDS_STATE };
        assert_eq!(ours, [vec![PACKET_KEY], packet.encode_length_delimited_to_vec()].concat());
    }
}
