//! Restores as jobs. The password is never stored, so only the process that was given it works on
//! one. The server's own content shows what is done, so each try starts from the search.

mod destinations;
mod privilege;
mod request;
mod task;
mod view;

pub use destinations::{Destination, Destinations};
pub use privilege::OnPrivileged;
pub(super) use request::Logins;
pub use request::RestoreRequest;
pub use view::Restore;
