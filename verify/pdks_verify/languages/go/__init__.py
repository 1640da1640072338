"""Go: its toolchain and `go test`."""
