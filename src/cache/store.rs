//! A folder of entries that parallel runs, and several machines, can share.

use crate::disk::write_atomically;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

/// Only what is under this subfolder is ever deleted, whichever folder the user names.
const SUBFOLDER: &str = "surec-entries";
/// Lists how many bytes each run has added since the last trim.
const GROWTH_FILE: &str = "growth";
const CHECKSUM_BYTES: usize = 16;

/// A hash of all that an entry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, serde::Deserialize)]
pub struct Key(u128);

impl Key {
    pub fn of(value: &(impl Hash + ?Sized)) -> Key {
        let mut hasher = Xxh3::new();
        value.hash(&mut hasher);
        Key(hasher.digest128())
    }

    /// Of a file's contents, if it can be read.
    pub fn of_file(path: &Path) -> Option<Key> {
        // Opening a pipe would wait, and reading it would use it up.
        let mut file = path.is_file().then(|| File::open(path).ok())??;
        let mut hasher = Xxh3::new();
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = file.read(&mut buffer).ok()? {
            hasher.update(&buffer[..length]);
        }
        Some(Key(hasher.digest128()))
    }
}

/// Entries are never changed in place: each is written whole and then renamed. An entry made by
/// another build of surec or Z3 is never found.
pub struct Store {
    folder: PathBuf,
    byte_limit: u64,
    tool: Key,
    bytes_written: AtomicU64,
}

impl Store {
    pub fn open(folder: &Path, byte_limit: u64) -> Option<Store> {
        static TOOL: OnceLock<Option<Key>> = OnceLock::new();
        let tool =
            TOOL.get_or_init(|| Some(Key::of(&(Key::of_file(&std::env::current_exe().ok()?)?, z3::full_version()))));
        Some(Store { folder: folder.join(SUBFOLDER), byte_limit, tool: (*tool)?, bytes_written: AtomicU64::new(0) })
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let (mut file, mut bytes) = (File::open(self.path(key)).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let (stored, payload) = bytes.split_first_chunk()?;
        if *stored != checksum(key, payload) {
            return None;
        }
        // `trim` keeps what was used last.
        file.set_modified(SystemTime::now()).ok();
        postcard::from_bytes(payload).ok()
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        let Ok(payload) = postcard::to_stdvec(value) else { return };
        let path = self.path(key);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder)).ok();
        write_atomically(&path, &[&checksum(key, &payload), &payload[..]].concat()).ok();
        self.bytes_written.fetch_add((CHECKSUM_BYTES + payload.len()) as u64, Ordering::Relaxed);
    }

    /// Brings the store back within its limit, by deleting what was used least recently.
    pub fn trim(&self) {
        // Listing every entry is slow, so it leaves room for later runs, and waits until that is used.
        let (written, room) = (self.bytes_written.swap(0, Ordering::Relaxed), self.byte_limit / 16);
        if written == 0 || self.note_growth(written).is_ok_and(|total| total <= room) {
            return;
        }
        fs::remove_file(self.folder.join(GROWTH_FILE)).ok();
        let files = WalkDir::new(&self.folder).into_iter().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?, metadata.len(), entry.into_path()))
        });
        let mut files: Vec<_> = files.collect();
        files.sort();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total <= self.byte_limit - room {
                break;
            }
            fs::remove_file(path).ok();
            total -= size;
        }
    }

    /// Gives the growth since the last trim.
    fn note_growth(&self, bytes: u64) -> io::Result<u64> {
        let path = self.folder.join(GROWTH_FILE);
        File::options().create(true).append(true).open(&path)?.write_all(&bytes.to_le_bytes())?;
        Ok(fs::read(path)?.as_chunks().0.iter().map(|&each| u64::from_le_bytes(each)).fold(0, u64::saturating_add))
    }

    fn path(&self, key: Key) -> PathBuf {
        let name = format!("{:032x}", Key::of(&(self.tool, key)).0);
        self.folder.join(&name[..2]).join(&name[2..])
    }
}

fn checksum(key: Key, payload: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Key::of(&(key, payload)).0.to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), 1 << 20).unwrap();
        let key = Key::of("a");
        store.put(key, &"value");
        assert_eq!(store.get::<String>(key).as_deref(), Some("value"));

        let whole = fs::read(store.path(key)).unwrap();
        for index in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped[..], &whole[..index]] {
                fs::write(store.path(key), damaged).unwrap();
                assert_eq!(store.get::<String>(key), None);
            }
        }
    }

    #[test]
    fn many_small_runs_stay_within_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        for run in 0..100 {
            let store = Store::open(folder.path(), 4000).unwrap();
            store.put(Key::of(&run), &vec![0u8; 100]);
            store.trim();
            let entries = WalkDir::new(&store.folder).min_depth(2).into_iter().flatten();
            assert!(entries.map(|entry| entry.metadata().unwrap().len()).sum::<u64>() <= 4000);
        }
    }

    #[test]
    fn trimming_keeps_what_was_used_last_and_what_is_not_ours() {
        let folder = tempfile::tempdir().unwrap();
        let foreign = folder.path().join("notes");
        fs::write(&foreign, [0; 5000]).unwrap();
        let store = Store::open(folder.path(), 1500).unwrap();
        let keys = [Key::of(&0), Key::of(&1), Key::of(&2)];
        for key in keys {
            store.put(key, &vec![0u8; 1000]);
            File::open(store.path(key)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        store.get::<Vec<u8>>(keys[1]).unwrap();
        store.trim();
        assert_eq!(keys.map(|key| store.path(key).exists()), [false, true, false]);
        assert!(foreign.exists());
    }
}
