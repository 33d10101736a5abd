//! Holds a decoder's memory to what its input justifies.

use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Room for the tables that any first packet starts, whatever it says.
const FIXED: usize = 32 << 10;

/// One byte can stand for a whole item of a list, which then grows by doubling.
const PER_BYTE: usize = 512;

/// Runs `decode`, and panics if that took more memory than `input` justifies. Nothing else may
/// be running in the process.
pub(crate) fn metered<R>(input: &[u8], decode: impl FnOnce() -> R) -> R {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let result = decode();
    let taken = HEAP.peak_usage().saturating_sub(before);
    assert!(taken <= FIXED + PER_BYTE * input.len(), "{} bytes took {taken}", input.len());
    result
}
