"""The running controller: the gRPC service, and the loops that give the pure parts a clock."""
