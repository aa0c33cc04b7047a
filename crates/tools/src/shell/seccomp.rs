//! The system call filter that keeps a sandboxed command from Unix sockets.
//!
//! Neither a read-only mount nor a network namespace stops a connection to a socket file, and
//! one such as Docker's leads straight out of the sandbox.

/// This machine's `AUDIT_ARCH` and the number of `socket`.
const MACHINE: Option<(u32, u32)> = if cfg!(target_arch = "x86_64") {
    Some((0xC000_003E, 41))
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some((0xC000_00B7, 198))
} else {
    None
};

const LOAD: u16 = 0x20;
const IF_EQUAL: u16 = 0x15;
const IF_AT_LEAST: u16 = 0x35;
const RETURN: u16 = 0x06;

// Offsets in `struct seccomp_data`.
const CALL: u32 = 0;
const ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;

const X32_CALLS: u32 = 0x4000_0000;
/// A ring can make sockets without calling `socket`.
const IO_URING_SETUP: u32 = 425;
const AF_UNIX: u32 = 1;
const ALLOW: u32 = 0x7FFF_0000;
const FAIL_WITH_EPERM: u32 = 0x0005_0001;

/// The filter as classic BPF, if this machine's calls are known.
pub(super) fn no_unix_sockets() -> Option<Vec<u8>> {
    let (architecture, socket) = MACHINE?;
    // Each is an operation, the instructions to skip if it holds and if not, and an operand.
    let program: [(u16, u8, u8, u32); 10] = [
        (LOAD, 0, 0, ARCHITECTURE),
        (IF_EQUAL, 0, 7, architecture),
        (LOAD, 0, 0, CALL),
        (IF_AT_LEAST, 5, 0, X32_CALLS),
        (IF_EQUAL, 4, 0, IO_URING_SETUP),
        (IF_EQUAL, 0, 2, socket),
        (LOAD, 0, 0, FIRST_ARGUMENT),
        (IF_EQUAL, 1, 0, AF_UNIX),
        (RETURN, 0, 0, ALLOW),
        (RETURN, 0, 0, FAIL_WITH_EPERM),
    ];
    let encode = |(operation, yes, no, operand): (u16, u8, u8, u32)| {
        [&operation.to_ne_bytes()[..], &[yes, no], &operand.to_ne_bytes()].concat()
    };
    Some(program.into_iter().flat_map(encode).collect())
}
