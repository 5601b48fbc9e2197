//! A frame is a 32-bit length and that many bytes of postcard.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::{Decoder, LengthDelimitedCodec};

pub const MAX_FRAME: usize = 16 << 20;

/// The bytes that have come over one connection, and have not been read as a message yet.
pub struct Inbox {
    pub bytes: BytesMut,
    pub codec: LengthDelimitedCodec,
}

impl Inbox {
    pub fn new(longest_frame: usize) -> Self {
        let codec = LengthDelimitedCodec::builder().little_endian().max_frame_length(longest_frame).new_codec();
        Inbox { bytes: BytesMut::new(), codec }
    }

    /// The next message, if all of it is there.
    pub fn take<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        self.codec
            .decode(&mut self.bytes)?
            .map(|body| postcard::from_bytes(&body).map_err(io::Error::other))
            .transpose()
    }
}

pub fn frame(message: &impl Serialize) -> Vec<u8> {
    // Writing these plain types into a vector cannot fail, and the reader would refuse an empty frame.
    let mut bytes = postcard::to_extend(message, vec![0; 4]).unwrap_or_else(|_| vec![0; 4]);
    let length = bytes.len() as u32 - 4;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    bytes
}

/// The same without allocating, for a signal handler.
pub fn frame_into<'b>(message: &impl Serialize, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    let (length, body) = buffer.split_first_chunk_mut()?;
    let used = postcard::to_slice(message, body).ok()?.len();
    *length = (used as u32).to_le_bytes();
    buffer.get(..4 + used)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::protocol::{Hello, Order, Reply};
    use crate::testing::{damaged, seeded};

    fn holding(bytes: &[u8]) -> Inbox {
        Inbox { bytes: bytes.into(), ..Inbox::new(MAX_FRAME) }
    }

    #[test]
    fn a_frame_past_the_limit_is_refused_before_its_body_comes() {
        let announcing = |length: usize| holding(&(length as u32).to_le_bytes()).take::<Reply>();
        assert!(matches!(announcing(MAX_FRAME), Ok(None)));
        assert!(announcing(MAX_FRAME + 1).is_err());
    }

    #[test]
    fn a_signal_handler_writes_the_same_frame_or_none() {
        let message = Reply::Timed(vec![1.5; 3]);
        assert_eq!(frame_into(&message, &mut [0; 64]), Some(&frame(&message)[..]));
        assert_eq!(frame_into(&message, &mut [0; 16]), None);
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn frames_survive_any_split(members: Vec<u32>, data: Vec<u8>, cut: prop::sample::Index) {
            let bytes = frame(&Reply::Gather { members: members.clone(), data: data.clone() });
            let (front, back) = bytes.split_at(cut.index(bytes.len()));
            let mut inbox = holding(front);
            prop_assert!(inbox.take::<Reply>().unwrap().is_none());
            inbox.bytes.extend_from_slice(back);
            let is_same = matches!(inbox.take(), Ok(Some(Reply::Gather { members: m, data: d })) if (&m, &d) == (&members, &data));
            prop_assert!(is_same && inbox.bytes.is_empty());
        }

        #[test]
        fn a_damaged_message_leaves_the_next_one_whole(body in damaged(frame(&Reply::Timed(vec![1.5; 3])).split_off(4))) {
            let bytes = [&(body.len() as u32).to_le_bytes()[..], &body].concat();
            let mut inbox = holding(&[bytes.repeat(3), frame(&Order::Ticket(7))].concat());
            prop_assert!(!matches!(inbox.take::<Hello>(), Ok(None)));
            prop_assert!(!matches!(inbox.take::<Order>(), Ok(None)));
            prop_assert!(!matches!(inbox.take::<Reply>(), Ok(None)));
            prop_assert!(matches!(inbox.take(), Ok(Some(Order::Ticket(7)))));
        }
    }
}
