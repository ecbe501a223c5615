-- Where a restore put a message. `id` is a hash of the account, the mailbox and the bytes. These
-- outlive their job, so that the next one finds the message on a server that rewrites mail.
CREATE TABLE restored (
    id BYTEA PRIMARY KEY,
    uid_validity BIGINT NOT NULL,
    uid BIGINT NOT NULL
);
