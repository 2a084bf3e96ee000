"""The gRPC interface: `.proto` files by noun, their stubs, and the rules of the wire."""
