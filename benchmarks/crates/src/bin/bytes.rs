//! Frames messages into a buffer and splits them off again, as a network codec does.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use harness::{Bench, mix, text};

const MESSAGES_PER_PACKET: usize = 64;

fn encode(messages: &[&[u8]]) -> Bytes {
    let mut packet = BytesMut::with_capacity(1024);
    for (number, message) in messages.iter().enumerate() {
        packet.put_u8(1);
        packet.put_u32(number as u32);
        packet.put_u16(message.len() as u16);
        packet.put_slice(message);
    }
    packet.freeze()
}

fn decode(mut packet: Bytes) -> u64 {
    let mut sum = 0;
    while packet.has_remaining() {
        let header = u64::from(packet.get_u8()) + u64::from(packet.get_u32());
        let length = packet.get_u16();
        let message = packet.split_to(length.into());
        sum = mix(sum, header + message.last().map_or(0, |&byte| byte.into()));
    }
    sum
}

fn main() {
    let bench = Bench::from_arguments();
    let data = text(1 << 20);
    let messages: Vec<&[u8]> = data.split(|&byte| byte == b'\n').collect();
    bench.time(|| {
        let packets = messages.chunks(MESSAGES_PER_PACKET).map(encode);
        packets.map(decode).fold(0, mix)
    });
}
