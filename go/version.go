package almanac

// Version is this release, which is the same in Rust, npm and Go.
const Version = "0.1.0"
