use std::io::Cursor;

use super::*;
use crate::object::SEGMENT;

const S: usize = SEGMENT as usize;
const RTT: Duration = Duration::from_millis(40);

#[derive(Clone, Copy)]
enum Holder {
    Honest,
    Silent,
    Lacking,
    /// Changes one bit of this piece.
    Lying(Piece),
}

/// Holders behind one bottleneck, in virtual time.
struct Bottleneck {
    bytes: Vec<u8>,
    file: Cursor<Vec<u8>>,
    object: ObjectId,
    holders: Vec<Holder>,
    loss: f64,
    /// The bottleneck's time for one piece, and how many pieces it queues.
    pace: Duration,
    queue: u32,
    now: Instant,
    asked: Vec<PieceRequest>,
    final_segment: Option<u64>,
}

impl Bottleneck {
    fn new(len: usize, holders: &[Holder]) -> Self {
        let mut bytes = vec![0; len];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        let mut file = Cursor::new(bytes.clone());
        let hash = HashTree::new(len as u64).append_to(&mut file).unwrap();
        Self {
            bytes,
            file,
            object: ObjectId { hash, len: len as u64 },
            holders: holders.to_vec(),
            loss: 0.0,
            pace: Duration::ZERO,
            queue: 0,
            now: Instant::ZERO,
            asked: Vec::new(),
            final_segment: None,
        }
    }

    fn start(&self, first: u64) -> Download {
        let mut download = Download::new("/nc".parse().unwrap(), self.object, first, 1);
        (0..self.holders.len()).for_each(|index| download.add_holder(key(index)));
        download
    }

    fn fetch(&mut self, first: u64) -> Result<Vec<u8>, DownloadError> {
        let (mut download, mut bytes) = (self.start(first), Vec::new());
        self.run(&mut download, |download| {
            std::iter::from_fn(|| download.poll_segment()).for_each(|it| bytes.extend(&it));
        });
        download.outcome().expect("it ran until nothing was due").map(|()| bytes)
    }

    fn run(&mut self, download: &mut Download, mut read: impl FnMut(&mut Download)) {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut arrivals = std::collections::VecDeque::new();
        let mut free_at = self.now;
        loop {
            read(download);
            while let Some(interest) = download.poll_interest(self.now) {
                let dropped = rng.f64() < self.loss || free_at > self.now + self.pace * self.queue;
                if let Some(data) = self.answer(&interest).filter(|_| !dropped) {
                    free_at = free_at.max(self.now) + self.pace;
                    arrivals.push_back((free_at + RTT, data));
                }
            }
            let Some(deadline) = download.next_deadline() else { return };
            if let Some((at, data)) = arrivals.pop_front_if(|(at, _)| *at <= deadline) {
                self.now = at;
                download.on_data(at, &data);
            } else {
                self.now = deadline;
                download.handle_timeout(deadline);
            }
        }
    }

    fn answer(&mut self, interest: &Interest) -> Option<Data> {
        let request = PieceRequest::parse(interest.name()).unwrap();
        self.asked.push(request.clone());
        let data = request.answer(&mut self.file).unwrap();
        self.final_segment = data.final_segment();
        match self.holders[usize::from(request.object.holder.as_bytes()[0])] {
            Holder::Silent => None,
            Holder::Lacking => request.refuse(),
            Holder::Lying(piece) if piece == request.piece => {
                let mut content = data.content().to_vec();
                content[40] ^= 1;
                Data::builder(data.name()).content(&content).seal().ok()
            }
            Holder::Honest | Holder::Lying(_) => Some(data),
        }
    }

    #[track_caller]
    fn assert_whole(&mut self) {
        assert!(self.fetch(0).unwrap() == self.bytes);
    }
}

fn key(index: usize) -> PublicKey {
    PublicKey::from_bytes([index as u8; 32])
}

#[test]
fn objects_around_the_segment_size_arrive_whole_with_the_right_final_segment() {
    for (len, last) in [(0, 0), (1, 0), (S - 1, 0), (S, 0), (S + 1, 1), (2 * S, 1)] {
        let mut path = Bottleneck::new(len, &[Holder::Honest]);
        path.assert_whole();
        assert_eq!(path.final_segment, Some(last), "{len} bytes");
    }
}

#[test]
fn a_clean_path_carries_each_piece_once() {
    let mut path = Bottleneck::new(1500 * S + 5, &[Holder::Honest]);
    path.assert_whole();
    assert_eq!(path.asked.len(), 1501 + 6 + 1);
    assert!(path.now - Instant::ZERO <= RTT * 12, "{:?}", path.now);
}

#[test]
fn a_fifth_of_the_pieces_may_be_lost() {
    let mut path = Bottleneck { loss: 0.2, ..Bottleneck::new(600 * S, &[Holder::Honest]) };
    path.assert_whole();
    assert!(path.asked.len() < 850, "{}", path.asked.len());
}

#[test]
fn the_window_fills_a_bottleneck_without_flooding_it() {
    let pace = Duration::from_millis(2);
    let mut path = Bottleneck { pace, queue: 8, ..Bottleneck::new(2000 * S, &[Holder::Honest]) };
    path.assert_whole();
    assert!(path.now - Instant::ZERO < pace * 2000 * 5 / 4, "{:?}", path.now);
    assert!(path.asked.len() < 2100, "{}", path.asked.len());
}

#[test]
fn a_holder_of_false_pieces_is_abandoned_for_an_honest_one() {
    let pages = [Piece { level: 2, index: 0 }, Piece { level: 1, index: 1 }];
    for piece in pages.into_iter().chain([0, 100, 299].map(Piece::segment)) {
        let mut path = Bottleneck::new(300 * S, &[Holder::Lying(piece), Holder::Honest]);
        path.assert_whole();
        assert!(path.asked.is_sorted_by_key(|request| request.object.holder));
        assert!(path.now - Instant::ZERO < RTT * 16, "{piece:?}: {:?}", path.now);
    }
}

#[test]
fn silent_and_empty_handed_holders_are_passed_over() {
    Bottleneck::new(3 * S, &[Holder::Silent, Holder::Lacking, Holder::Honest]).assert_whole();
}

#[test]
fn without_an_honest_holder_the_error_says_why() {
    for holders in [&[][..], &[Holder::Silent], &[Holder::Lacking, Holder::Silent]] {
        let mut path = Bottleneck::new(3 * S, holders);
        assert_eq!(path.fetch(0), Err(DownloadError::Unreachable));
        assert_eq!(path.now - Instant::ZERO, STALL_TIMEOUT);
    }
    let mut path = Bottleneck::new(3 * S, &[Holder::Lying(Piece::segment(1))]);
    assert_eq!(path.fetch(0), Err(DownloadError::False(key(0))));
}

#[test]
fn a_resumed_download_asks_only_for_the_rest() {
    let mut path = Bottleneck::new(600 * S, &[Holder::Honest]);
    assert!(path.fetch(590).unwrap() == path.bytes[590 * S..]);
    assert_eq!(path.asked.len(), 10 + 2);
}

#[test]
fn a_reader_that_stops_stops_the_download_without_failing_it() {
    let mut path = Bottleneck::new(1100 * S, &[Holder::Honest]);
    let mut download = path.start(0);
    path.run(&mut download, |_| {});
    let segments = path.asked.iter().filter(|request| request.piece.level == 0);
    assert_eq!((segments.count() as u64, download.outcome()), (READ_AHEAD, None));

    path.now += STALL_TIMEOUT * 2;
    path.run(&mut download, |download| while download.poll_segment().is_some() {});
    assert_eq!(download.outcome(), Some(Ok(())));
}
