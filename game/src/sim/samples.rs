//! Means and quantiles of more values than could be kept.

/// Values in one bucket differ by at most this factor.
const RESOLUTION: f64 = 1.002;
/// The top of the lowest bucket.
const SMALLEST: f64 = 0.01;

/// A histogram of values that are not negative. Quantiles err upward, by at most 0.2%.
#[derive(Debug, Default)]
pub(super) struct Samples {
    buckets: Vec<u64>,
    count: u64,
    sum: f64,
    max: f64,
}

impl Samples {
    pub(super) fn add(&mut self, value: f64) {
        let bucket =
            if value > SMALLEST { (value / SMALLEST).log(RESOLUTION).ceil() as usize } else { 0 };
        if self.buckets.len() <= bucket {
            self.buckets.resize(bucket + 1, 0);
        }
        self.buckets[bucket] += 1;
        (self.count, self.sum, self.max) = (self.count + 1, self.sum + value, self.max.max(value));
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn mean(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }

    /// The least value that `share` of all do not exceed.
    pub(super) fn quantile(&self, share: f64) -> f64 {
        let (wanted, mut below) = ((self.count as f64 * share).ceil() as u64, 0);
        let bucket = self.buckets.iter().position(|count| {
            below += count;
            below >= wanted
        });
        bucket.map_or(0.0, |bucket| (SMALLEST * RESOLUTION.powi(bucket as i32)).min(self.max))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_never_flatter() {
        let mut samples = Samples::default();
        assert_eq!((samples.mean(), samples.quantile(0.99)), (0.0, 0.0));
        (1..=1000).for_each(|value| samples.add(value.into()));
        assert!((990.0..=992.0).contains(&samples.quantile(0.99)));
        assert_eq!((samples.mean(), samples.quantile(1.0)), (500.5, 1000.0));
    }
}
