//! Survives a mapped file being cut short.
//!
//! Touching a page past the new end of the file raises SIGBUS, which would kill the whole scan. The handler here puts
//! zeros in place of the mapping and notes that it did, so the damage is confined to that one model.
#![allow(unsafe_code, reason = "a signal handler, as part of file mapping")]

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use memmap2::Mmap;

/// One for each file mapped at the same time. A handler can neither lock nor allocate, so their number is fixed.
static SLOTS: [Slot; 4096] = [const { Slot::free() }; _];
/// What handled SIGBUS before, to which other faults are left.
static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

struct Slot {
    /// 0 while the slot is free.
    start: AtomicUsize,
    length: AtomicUsize,
    tripped: AtomicBool,
}

impl Slot {
    const fn free() -> Self {
        Self { start: AtomicUsize::new(0), length: AtomicUsize::new(0), tripped: AtomicBool::new(false) }
    }
}

/// Guards a mapping until dropped, which must happen before it is unmapped.
pub(super) struct Watch(&'static Slot);

impl Watch {
    pub(super) fn new(mapping: &Mmap) -> io::Result<Self> {
        EARLIER.get_or_init(install);
        let claim = |slot: &&Slot| slot.start.compare_exchange(0, mapping.as_ptr().addr(), SeqCst, SeqCst).is_ok();
        let slot = SLOTS.iter().find(claim).ok_or_else(|| io::Error::other("too many files are open; lower --jobs"))?;
        slot.tripped.store(false, SeqCst);
        slot.length.store(mapping.len(), SeqCst);
        Ok(Self(slot))
    }

    pub(super) fn tripped(&self) -> bool {
        self.0.tripped.load(SeqCst)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.length.store(0, SeqCst);
        self.0.start.store(0, SeqCst);
    }
}

fn install() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and both pointers are to live locals.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        earlier
    }
}

extern "C" fn on_bus_error(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: with SA_SIGINFO, the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    for slot in &SLOTS {
        let (start, length) = (slot.start.load(SeqCst), slot.length.load(SeqCst));
        // The second look at `start` rules out a slot that changed hands between the two loads.
        if address.wrapping_sub(start) < length && slot.start.load(SeqCst) == start {
            slot.tripped.store(true, SeqCst);
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: the range is a read-only mapping of ours, kept alive by the faulting thread. It stays readable.
            if unsafe { libc::mmap(start as *mut _, length, libc::PROT_READ, flags, -1, 0) } != libc::MAP_FAILED {
                return;
            }
        }
    }
    if let Some(earlier) = EARLIER.get() {
        // SAFETY: this restores what `install` found. The fault then recurs and goes there.
        unsafe { libc::sigaction(libc::SIGBUS, earlier, std::ptr::null_mut()) };
    }
}
