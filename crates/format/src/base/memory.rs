//! The memory that the machine and our control groups leave us. Past it no allocation fails: the
//! kernel kills a process.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering;

use portable_atomic::AtomicU64;

/// For our stacks and buffers, and the kernel's tables.
const MARGIN: u64 = 2 << 20;

/// The files in which a version of Linux's control groups keeps its figures.
struct Hierarchy {
    controller: &'static str,
    root: &'static str,
    limit: &'static str,
    swap_limit: &'static str,
    swap_limit_includes_memory: bool,
    /// The key in `memory.stat` for what cannot be dropped.
    in_use: &'static str,
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy {
        controller: "",
        root: "/sys/fs/cgroup",
        limit: "memory.max",
        swap_limit: "memory.swap.max",
        swap_limit_includes_memory: false,
        in_use: "anon",
    },
    Hierarchy {
        controller: "memory",
        root: "/sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        swap_limit: "memory.memsw.limit_in_bytes",
        swap_limit_includes_memory: true,
        in_use: "total_rss",
    },
];

/// The bytes that are left, if they are fewer than `needed`.
pub fn memory_short_of(needed: u64) -> Option<u64> {
    // What was there once counts, or our own Argon2 would count against a batch's later files.
    static MOST_SEEN: AtomicU64 = AtomicU64::new(0);
    if needed <= MOST_SEEN.load(Ordering::Relaxed) {
        return None;
    }
    let left = available();
    MOST_SEEN.fetch_max(left, Ordering::Relaxed);
    (left < needed).then_some(left)
}

fn available() -> u64 {
    let (machine, groups) = (text("/proc/meminfo"), text("/proc/self/cgroup"));
    let free_swap = entry(&machine, "SwapFree:").unwrap_or(0) << 10;
    let room_in = |hierarchy: &Hierarchy| {
        hierarchy.room(hierarchy.root.as_ref(), hierarchy.own_group(&groups)?, free_swap)
    };
    let free = free_memory(&machine).map(|free| (free + free_swap).saturating_sub(MARGIN));
    HIERARCHIES.iter().filter_map(room_in).chain(free).min().unwrap_or(u64::MAX)
}

fn free_memory(meminfo: &str) -> Option<u64> {
    let kib = |key| entry(meminfo, key);
    // Before Linux 3.14. `Cached` would count files in tmpfs, which cannot be dropped.
    let estimate = || ["MemFree:", "Active(file):", "Inactive(file):"].map(kib).into_iter().sum();
    kib("MemAvailable:").or_else(estimate).map(|kib| kib << 10)
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn number(path: &Path) -> Option<u64> {
    text(path).trim().parse().ok()
}

fn entry(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next() == Some(key)).then(|| words.next()?.parse().ok())?
    })
}

impl Hierarchy {
    /// Each line of `groups` is `NUMBER:CONTROLLERS:/PATH`.
    fn own_group<'a>(&self, groups: &'a str) -> Option<&'a Path> {
        groups.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
            controllers.split(',').any(|name| name == self.controller).then_some(path.as_ref())
        })
    }

    /// The least room in the group or any above it. A container may show only the last of them.
    fn room(&self, root: &Path, group: &Path, free_swap: u64) -> Option<u64> {
        let room_in = |group: &Path| {
            let folder = root.join(group);
            let limit = number(&folder.join(self.limit))?;
            let counted = if self.swap_limit_includes_memory { limit } else { 0 };
            let swap = number(&folder.join(self.swap_limit))
                .map_or(free_swap, |most| most.saturating_sub(counted).min(free_swap));
            let in_use = entry(&text(folder.join("memory.stat")), self.in_use).unwrap_or(0);
            Some(limit.saturating_add(swap).saturating_sub(in_use + MARGIN))
        };
        group.ancestors().filter_map(room_in).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn an_old_kernel_s_free_memory_leaves_out_tmpfs() {
        let old =
            "MemFree: 3072 kB\nCached: 30720 kB\nActive(file): 4096 kB\nInactive(file): 2048 kB\n";
        assert_eq!(free_memory(old), Some(9 * MIB));
        assert_eq!(free_memory(&format!("{old}MemAvailable: 7168 kB\n")), Some(7 * MIB));
        assert_eq!(free_memory(""), None);
    }

    #[test]
    fn the_tightest_group_counts_with_its_swap_and_what_is_in_use() {
        let (root, [unified, legacy]) = (tempfile::tempdir().unwrap(), &HIERARCHIES);
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        let write = |name, text: String| fs::write(root.path().join(name), text).unwrap();
        let groups = "4:cpu,memory:/docker/hidden\n0::/a/b\n";
        let room = |hierarchy: &Hierarchy, free_swap| {
            hierarchy.room(root.path(), hierarchy.own_group(groups).unwrap(), free_swap)
        };
        write("a/b/memory.max", "max\n".into());
        assert_eq!(room(unified, 0), None);
        write("memory.max", format!("{}\n", 900 * MIB));
        write("a/memory.max", format!("{}\n", 48 * MIB));
        write("a/memory.stat", format!("file 99\nanon {}\nanon_thp 0\n", 6 * MIB));
        assert_eq!(room(unified, 0), Some(40 * MIB));
        assert_eq!(room(unified, 100 * MIB), Some(140 * MIB));
        write("a/memory.swap.max", "0\n".into());
        assert_eq!(room(unified, 100 * MIB), Some(40 * MIB));

        write("memory.limit_in_bytes", format!("{}\n", 48 * MIB));
        write("memory.memsw.limit_in_bytes", format!("{}\n", 58 * MIB));
        assert_eq!(room(legacy, 100 * MIB), Some(56 * MIB));
    }
}
