//! Says what an HDFS error means, without Java's stack trace.

use std::io::{self, ErrorKind};

use hdfs_native::HdfsError;

use super::{Site, login};

/// Whether the same call may succeed in a moment.
pub(super) fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotConnected | ErrorKind::ResourceBusy)
}

pub(super) fn explain(error: HdfsError, address: &str, site: &Site) -> io::Error {
    match error {
        HdfsError::FileNotFound(_) => io::Error::new(ErrorKind::NotFound, "no such file or folder"),
        HdfsError::AlreadyExists(_) => ErrorKind::AlreadyExists.into(),
        // `hdfs-native` drops the reason that a NameNode gives before it hangs up.
        HdfsError::IOError(cause)
            if cause.kind() == ErrorKind::ConnectionAborted && !site.uses_kerberos() =>
        {
            io::Error::new(
                ErrorKind::NotConnected,
                format!(
                    "the NameNode at {address} hung up; check that it is running and, if it uses \
                     Kerberos, that HADOOP_CONF_DIR has the core-site.xml that says so"
                ),
            )
        }
        HdfsError::IOError(cause) => io::Error::new(
            ErrorKind::NotConnected,
            format!(
                "the NameNode at {address}, or a DataNode, is unreachable ({cause}); check that \
                 HDFS is running, and that the URL and HADOOP_CONF_DIR are right"
            ),
        ),
        HdfsError::DataTransferError(cause) => {
            // What follows is a dump of protocol messages.
            let cause =
                cause.split(['[', '{']).next().unwrap_or_default().trim_end_matches([':', ' ']);
            let mut reason = format!("no DataNode could transfer it ({cause}); run hdfs fsck");
            if site.uses_kerberos() {
                reason += ", and check that dfs.data.transfer.protection is as on the DataNodes";
            }
            io::Error::new(ErrorKind::ResourceBusy, reason)
        }
        HdfsError::RPCError(class, message) | HdfsError::FatalRPCError(class, message) => {
            explain_exception(&class, message.lines().next().unwrap_or(&class), address)
        }
        HdfsError::GSSAPIError(_, _, cause) => login::kerberos_failed(address, &cause),
        HdfsError::SASLError(_) | HdfsError::NoSASLMechanism => {
            login::kerberos_failed(address, &error.to_string())
        }
        HdfsError::OperationFailed(cause) if cause.contains("libgssapi") => io::Error::other(
            "Kerberos needs libgssapi_krb5.so.2; install libgssapi-krb5-2 or krb5-libs",
        ),
        HdfsError::UnsupportedFeature(cause) if cause.contains("encryption zone") => {
            io::Error::other("it is in an encryption zone, which needs a build with libhdfs")
        }
        HdfsError::XmlParseError(cause) => io::Error::other(format!(
            "core-site.xml or hdfs-site.xml in the Hadoop configuration is not valid XML: {cause}"
        )),
        other => io::Error::other(other),
    }
}

fn explain_exception(class: &str, message: &str, address: &str) -> io::Error {
    let kind = match class.rsplit('.').next().unwrap_or(class) {
        "FileNotFoundException" if message.contains("not a file") => ErrorKind::IsADirectory,
        "FileNotFoundException" => ErrorKind::NotFound,
        "ParentNotDirectoryException" => ErrorKind::NotADirectory,
        "AccessControlException" if message.contains("is not a directory") => {
            ErrorKind::NotADirectory
        }
        "AccessControlException" => ErrorKind::PermissionDenied,
        "SaslException" | "GSSException" => return login::kerberos_failed(address, message),
        "SecretManager$InvalidToken" => return login::token_refused(address),
        "StandbyException" => {
            let reason = format!(
                "no NameNode at {address} is active; ask hdfs haadmin -getAllServiceState, and \
                 name the nameservice in the URL, not one of its NameNodes"
            );
            return io::Error::new(ErrorKind::ResourceBusy, reason);
        }
        "SafeModeException" | "RetriableException" => ErrorKind::ResourceBusy,
        name if name.ends_with("QuotaExceededException") => ErrorKind::QuotaExceeded,
        _ if message.contains("could only be written to") => {
            let reason = format!("the DataNodes are full or down: {message}");
            return io::Error::new(ErrorKind::StorageFull, reason);
        }
        _ => ErrorKind::Other,
    };
    io::Error::new(kind, message)
}
