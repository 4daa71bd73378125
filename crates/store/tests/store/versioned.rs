//! Binary values with a version, and those that were stored before there were any.

use proptest::{prelude::any, prop_assert_eq, proptest};
use serde::{Deserialize, Serialize};
use store::{
    Cell, Error, Row,
    versioned::{Versioned, decode, encode, split},
};
use testkit::seeded_cases;

use crate::rows::assert_refused;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct First(u64, u8);

impl Versioned<'_> for First {
    const VERSION: u8 = 1;
}

/// [`First`], after a later release has given it another field.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Second(u64, u8, bool);

impl Versioned<'_> for Second {
    const VERSION: u8 = 2;

    fn upgrade(_version: u8, payload: &[u8]) -> Option<Self> {
        postcard::from_bytes(payload).ok().map(|First(a, b)| Self(a, b, false))
    }
}

proptest! {
    #![proptest_config(seeded_cases(256))]

    #[test]
    fn a_value_without_a_version_is_never_taken_for_one_with(other in any::<u64>()) {
        // The nearest misses: `7F 00`, `FF 01` and `FF 80`.
        for number in [127, 255, 127 + (1 << 14), other | 255, other] {
            let bare = postcard::to_stdvec(&First(number, 0)).unwrap();
            prop_assert_eq!(split(&bare), (None, &bare[..]));
            prop_assert_eq!(decode::<First>(&bare), Ok(First(number, 0)));
        }
    }
}

#[test]
fn a_later_layout_reads_its_own_values_and_all_earlier_ones() {
    assert_eq!(encode(&First(7, 8)).unwrap(), [0xFF, 0, 1, 7, 8]);
    assert_eq!(decode(&[7, 8]), Ok(Second(7, 8, false)));
    assert_eq!(decode(&[0xFF, 0, 1, 7, 8]), Ok(Second(7, 8, false)));
    assert_eq!(decode(&[0xFF, 0, 2, 7, 8, 1]), Ok(Second(7, 8, true)));
}

#[test]
fn a_newer_value_is_refused_naming_both_versions() {
    let row = row(encode(&Second(7, 8, true)).unwrap());
    for version in ["version 2", "version 1"] {
        assert_refused(row.decode::<First>("value"), version);
        assert_refused(row.payload::<First>("value"), version);
    }
}

#[test]
fn a_value_that_is_cut_short_or_too_long_is_damaged() {
    let cases: [&[u8]; 5] = [&[], &[0xFF, 0], &[0xFF, 0, 1, 7], &[0xFF, 0, 0, 7, 8], &[7, 8, 9]];
    for bytes in cases {
        let outcome = row(bytes.to_vec()).decode::<First>("value");
        let names_it = matches!(&outcome, Err(Error::Damaged(why)) if why.contains("the key"));
        assert!(names_it, "{bytes:?}: {outcome:?}");
    }
}

fn row(value: Vec<u8>) -> Row {
    Row { key: "the key".into(), cells: vec![Cell::new("value", 1, value)] }
}
