"""Where entries, snapshots and blobs are kept. To this layer they are all bytes."""
