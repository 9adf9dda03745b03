//! The words themselves, as docs/engine.md gives them. Boards in the field depend on these.

use millrace_hdl::command::{self, Description, Error};

fn encode(write: impl FnOnce(&mut Vec<u64>)) -> Vec<u64> {
    let mut words = Vec::new();
    write(&mut words);
    words
}

const ONE: u64 = 0x3ff0 << 48;

#[test]
fn status_commands_are_one_word() {
    assert_eq!(encode(command::identify), [1 << 56]);
    assert_eq!(encode(command::read_counters), [2 << 56]);
}

#[test]
fn queries_go_across_the_lanes_and_empty_ones_do_not_travel() {
    let engine = Description::new(2, 1).unwrap();
    let queries = [vec![(5, 1.0)], vec![], vec![], vec![(255, 1.0)]];
    let words = encode(|words| command::load_queries(words, &engine, queries).unwrap());
    assert_eq!(words, [0x0300_0000_0000_0004, 0x0400_0000_0000_0001, 5, ONE, 0x0401_0100_0000_0001, 255, ONE]);
}

#[test]
fn a_batch_that_does_not_fit_appends_nothing() {
    let engine = Description::new(2, 1).unwrap();
    for queries in [0, 29] {
        let mut words = Vec::new();
        let outcome = command::load_queries(&mut words, &engine, vec![[(0, 1.0)]; queries]);
        assert_eq!((outcome, words), (Err(Error::Batch { queries, capacity: 28 }), vec![]));
    }
}

#[test]
fn rows_pack_eight_indices_in_a_word() {
    let words = encode(|words| command::row(words, Some(2.0), (1..=9).map(|index| (index, 1.0))));
    assert_eq!(words, [&[6 << 56 | 9, 0x4000 << 48, 0x0807_0605_0403_0201][..], &[ONE; 8], &[9, ONE]].concat());
    assert_eq!(encode(|words| command::row(words, None, [])), [5 << 56 | 1, 0, 0]);
}

#[test]
fn counts_take_the_narrowest_packing() {
    let counts = |run: &[u32]| encode(|words| command::counts(words, run));
    assert!(counts(&[]).is_empty());
    assert_eq!(counts(&[1, 255]), [0x0700_0000_0000_0002, 0xff01]);
    assert_eq!(counts(&[1, 256, 65_535]), [0x0700_0100_0000_0003, 0xffff_0100_0001]);
    assert_eq!(counts(&[1, 65_536, 3]), [0x0700_0200_0000_0003, 0x0001_0000_0000_0001, 3]);
}

#[test]
fn only_a_description_of_this_version_is_accepted() {
    let board = 0x4d52_0101_0e0c_0100;
    assert_eq!(Description::decode(board), Description::new(12, 1));
    assert_eq!(Description::decode(0x4d52_0201_0e0c_0100), Err(Error::Version(2)));
    for word in [0, u64::MAX, board + 1, 0x4d52_0101_0e00_0100] {
        assert_eq!(Description::decode(word), Err(Error::Signature(word)));
    }
}
