-- A new random key whenever a tag's marks change, by which any server knows that its copy is stale.
ALTER TABLE tags ADD COLUMN edition TEXT NOT NULL DEFAULT '';
