//! A batch as a message in a queue.

use bytes::Bytes;
use clicks::{BadMessage, Batch, BatchId};
use proptest::{
    collection::vec,
    prelude::{Strategy, any},
    prop_assert, prop_assert_eq, proptest,
    sample::Index,
};
use testkit::seeded_cases;

use crate::harness::{NOW, batch, click};

proptest! {
    #![proptest_config(seeded_cases(256))]

    #[test]
    fn a_batch_comes_back_from_its_message(batch in any_batch()) {
        prop_assert_eq!(Batch::from_message(&batch.to_message()), Ok(batch));
    }

    #[test]
    fn a_changed_or_shortened_message_is_refused(
        batch in any_batch(),
        at in any::<Index>(),
        flip in 1..=u8::MAX,
    ) {
        let message = batch.to_message();
        let at = at.index(message.len());
        let mut changed = message.to_vec();
        changed[at] ^= flip;
        prop_assert!(Batch::from_message(&Bytes::from(changed)).is_err());
        prop_assert!(Batch::from_message(&message.slice(..at)).is_err());
    }
}

#[test]
fn a_message_in_a_newer_format_is_told_from_a_damaged_one() {
    let mut message = batch(1, &[click(1, NOW)]).to_message().to_vec();
    message[0] = 2;
    assert_eq!(Batch::from_message(&Bytes::from(message)), Err(BadMessage::UnknownFormat(2)));
}

fn any_batch() -> impl Strategy<Value = Batch> {
    (any::<u128>(), 0..16_000_000_u32, vec(any::<u8>(), 0..100)).prop_map(
        |(segment, start, records)| {
            let id = BatchId { segment, start, end: start + records.len() as u32 };
            Batch { id, records: records.into() }
        },
    )
}
