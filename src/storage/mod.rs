//! How are bytes read from and written to a URL?
//!
//! Every call blocks. [`Storages`] sends each [`Location`] to its back end, and one conformance
//! suite holds all back ends to the contract of [`Storage`].

#[cfg(test)]
mod conformance;
mod contract;
mod error;
#[cfg(test)]
mod failing;
#[cfg(not(feature = "libhdfs"))]
mod hdfs;
#[cfg(feature = "libhdfs")]
mod libhdfs;
mod local;
mod location;
mod router;
mod s3;

pub use contract::{Entry, EntryKind, ReadSeek, Storage, Upload};
pub use error::StorageError;
#[cfg(test)]
pub use failing::{FailingStorage, Failure};
pub use location::{Location, without_credentials};
pub use router::Storages;
