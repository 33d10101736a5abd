//! Each face's share of a table.

use std::collections::BTreeMap;

use crate::face::FaceId;

/// An item counts once more for each of this many bytes, so that a limit bounds memory too.
const UNIT_BYTES: usize = 256;

/// A face that holds at most this much may still use the last quarter of the table.
const SMALL_SHARE: usize = 1024;

/// Counts what each face holds, so that a few greedy faces cannot shut out the rest.
#[derive(Debug)]
pub(crate) struct Quota {
    limit: usize,
    limit_per_face: usize,
    used: usize,
    held: BTreeMap<FaceId, usize>,
}

impl Quota {
    pub(crate) fn new(limit: usize, limit_per_face: usize) -> Self {
        Self { limit, limit_per_face, used: 0, held: BTreeMap::new() }
    }

    /// Charges `face` for an item of this size, if it has room for one.
    pub(crate) fn admit(&mut self, face: FaceId, bytes: usize) -> bool {
        let held = self.held.entry(face).or_default();
        let (share, used) = (*held + weight(bytes), self.used + weight(bytes));
        let limit = if share <= SMALL_SHARE { self.limit } else { self.limit - self.limit / 4 };
        let fits = share <= self.limit_per_face && used <= limit;
        if fits {
            (*held, self.used) = (share, used);
        }
        fits
    }

    /// Gives back what [`Self::admit`] charged.
    pub(crate) fn release(&mut self, face: FaceId, bytes: usize) {
        if let Some(held) = self.held.get_mut(&face) {
            *held -= weight(bytes);
            self.used -= weight(bytes);
        }
    }

    /// Gives back all that `face` was charged, and says whether that was anything.
    pub(crate) fn remove_face(&mut self, face: FaceId) -> bool {
        let held = self.held.remove(&face).unwrap_or(0);
        self.used -= held;
        held > 0
    }
}

fn weight(bytes: usize) -> usize {
    1 + bytes / UNIT_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greedy_faces_leave_room_for_a_small_one() {
        let mut quota = Quota::new(8000, 5000);
        let mut fill = |face| (0..).take_while(|_| quota.admit(FaceId(face), 0)).count();
        assert_eq!([fill(1), fill(2), fill(3)], [5000, SMALL_SHARE, SMALL_SHARE]);
    }

    #[test]
    fn large_items_count_for_more() {
        let mut quota = Quota::new(100, 40);
        assert!(quota.admit(FaceId(1), 8800));
        assert!(!quota.admit(FaceId(1), 8800));
        quota.release(FaceId(1), 8800);
        assert!(quota.admit(FaceId(1), 8800));
    }
}
