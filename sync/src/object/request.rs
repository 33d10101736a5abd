//! The packets that ask for a piece of an object and answer with it.

use std::io::{self, Read, Seek};
use std::time::Duration;

use namecast_names::{Component, Data, Name};

use super::reference::ObjectRef;
use super::tree::{HashTree, Piece};

const TREE: Component = Component::keyword("tree");

/// A piece never changes. It goes stale only so that a cached false one is not served for ever.
const FRESHNESS: Duration = Duration::from_secs(60);

/// The parsed name of one piece of an object.
#[derive(Clone, Debug)]
pub(crate) struct PieceRequest {
    name: Name,
    pub(crate) object: ObjectRef,
    pub(super) piece: Piece,
}

impl PieceRequest {
    /// The name of a piece of the object called `object`.
    pub(super) fn name(object: &Name, piece: Piece) -> Name {
        match piece.level {
            0 => object.segment(piece.index),
            level => object.child(TREE).version(level.into()).segment(piece.index),
        }
    }

    /// Reads the name of a piece that its object has.
    pub(crate) fn parse(name: &Name) -> Option<Self> {
        let mut components = name.components().peekable();
        let object = ObjectRef::read(&mut components)?;
        let level = match components.next_if_eq(&TREE) {
            Some(_) => components.next()?.as_number(Component::VERSION).filter(|&n| n > 0)?,
            None => 0,
        };
        let index = components.next()?.as_number(Component::SEGMENT)?;
        let piece = Piece { level: level.try_into().ok()?, index };
        let valid = components.next().is_none() && HashTree::new(object.len).contains(piece);
        valid.then(|| Self { name: name.clone(), object, piece })
    }

    /// Answers from a file made by [`HashTree::append_to`].
    pub(crate) fn answer(&self, file: &mut (impl Read + Seek)) -> io::Result<Data> {
        let (tree, mut bytes) = (HashTree::new(self.object.len), Vec::new());
        tree.read(file, self.piece, 1, &mut bytes)?;
        let last = tree.count(self.piece.level) - 1;
        let data = Data::builder(&self.name).content(&bytes).freshness(FRESHNESS);
        data.final_segment(last).seal().map_err(io::Error::other)
    }

    /// Says that this holder lacks the object. The answer is never fresh, so no cache repeats it.
    pub(crate) fn refuse(&self) -> Option<Data> {
        Data::builder(&self.name).seal().ok()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use data_encoding::HEXLOWER;
    use namecast_names::PublicKey;

    use super::*;

    const MANUAL: &str = "../docs/protocol/objects.md";

    /// The object of the manual's test vectors, and its file.
    fn example() -> (Name, Cursor<Vec<u8>>) {
        let mut file = Cursor::new((0..8193).map(|i| (i % 251) as u8).collect::<Vec<_>>());
        let hash = HashTree::new(8193).append_to(&mut file).unwrap();
        let object = ObjectRef { hash, len: 8193, holder: PublicKey::from_bytes([0; 32]) };
        (object.name(&"/nc".parse().unwrap()), file)
    }

    #[test]
    fn the_manual_gives_the_true_bytes() {
        let manual: String = std::fs::read_to_string(MANUAL).unwrap().split_whitespace().collect();
        let (object, mut file) = example();
        let mut answer = |piece| {
            PieceRequest::parse(&PieceRequest::name(&object, piece))
                .unwrap()
                .answer(&mut file)
                .unwrap()
        };
        let page = HEXLOWER.encode(&answer(Piece { level: 1, index: 0 }).content());
        let last = HEXLOWER.encode(answer(Piece::segment(1)).wire());
        let vectors = [object.to_string(), page, last];
        assert!(vectors.iter().all(|it| manual.contains(it)), "the manual lacks {vectors:#?}");
    }

    #[test]
    fn names_of_pieces_that_do_not_exist_are_refused() {
        let (object, _) = example();
        assert_eq!(ObjectRef::from_name(&object).unwrap().len, 8193);
        assert!(ObjectRef::from_name(&object.segment(0)).is_err());
        for rest in ["", "/seg=2", "/seg=0/x", "/32=tree/v=0/seg=0", "/32=tree/v=2/seg=0"] {
            let name = format!("{object}{rest}").parse().unwrap();
            assert!(PieceRequest::parse(&name).is_none(), "{rest}");
        }
    }
}
