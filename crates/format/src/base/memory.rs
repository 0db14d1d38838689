//! A container's memory limit. Past it no allocation fails: the kernel kills the process.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use sivcrypt_format::{Header, KdfCost, SlotKind};

use crate::failure::{Failure, Status};
use crate::remedy::Remedy;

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

pub fn passphrase_cost(header: &Header) -> Option<KdfCost> {
    header
        .slots()
        .find_map(|slot| if let SlotKind::Passphrase(cost) = slot { Some(cost) } else { None })
}

/// Refuses an Argon2 run for which the kernel would kill us.
pub fn check(cost: KdfCost) -> Result<(), Failure> {
    let needed = u64::from(cost.memory_kib()) << 10;
    let Some(left) = available().filter(|&left| left < needed) else { return Ok(()) };
    let (needed, left) = (needed.div_ceil(1 << 20), left >> 20);
    let message = format!(
        "out of memory: the passphrase needs {needed} MiB, and the cgroup's limit leaves {left}"
    );
    Err(Failure::new(Status::Limit, message).remedy(Remedy::RaiseMemoryLimit))
}

/// The bytes that our control groups leave us, or `None` if they set no limit. It is read once,
/// since our own Argon2 would count against a batch's later files.
fn available() -> Option<u64> {
    static AVAILABLE: LazyLock<Option<u64>> = LazyLock::new(|| {
        let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
        let free_swap = entry("/proc/meminfo".as_ref(), "SwapFree:").unwrap_or(0) << 10;
        let room_in = |hierarchy: &Hierarchy| {
            hierarchy.room(hierarchy.root.as_ref(), hierarchy.own_group(&groups)?, free_swap)
        };
        HIERARCHIES.iter().filter_map(room_in).min()
    });
    *AVAILABLE
}

fn number(path: &Path) -> Option<u64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

fn entry(path: &Path, key: &str) -> Option<u64> {
    fs::read_to_string(path).ok()?.lines().find_map(|line| {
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
            let in_use = entry(&folder.join("memory.stat"), self.in_use).unwrap_or(0);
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
