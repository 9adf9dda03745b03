//! How much memory the machine can spare.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, System};

/// What is taken to be free on a system that does not tell.
const UNKNOWN: u64 = 1 << 31;

/// The bytes that were free when this was first asked, within a container's limit.
pub fn free() -> u64 {
    static FREE: LazyLock<u64> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        if system.total_memory() == 0 {
            return UNKNOWN;
        }
        let allowed = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
        system.available_memory().min(allowed)
    });
    *FREE
}
