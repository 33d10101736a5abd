//! Serverless pub/sub and sync over named data.
