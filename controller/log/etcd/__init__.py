"""The operation log on etcd, for a cluster with several controllers."""
