//! A folder of entries that parallel runs, and several machines, can share.

use crate::disk::write_atomically;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

/// Only what is under this subfolder is ever deleted, whichever folder the user names.
const SUBFOLDER: &str = "surec-entries";

/// A hash of all that an entry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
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
    has_grown: AtomicBool,
}

impl Store {
    pub fn open(folder: &Path, byte_limit: u64) -> Option<Store> {
        static TOOL: OnceLock<Option<Key>> = OnceLock::new();
        let tool =
            TOOL.get_or_init(|| Some(Key::of(&(Key::of_file(&std::env::current_exe().ok()?)?, z3::full_version()))));
        Some(Store { folder: folder.join(SUBFOLDER), byte_limit, tool: (*tool)?, has_grown: AtomicBool::new(false) })
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let path = self.path(key);
        let bytes = fs::read(&path).ok()?;
        let (stored, payload) = bytes.split_first_chunk()?;
        if *stored != checksum(key, payload) {
            return None;
        }
        // `trim` keeps what was used last.
        File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        postcard::from_bytes(payload).ok()
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        let Ok(payload) = postcard::to_stdvec(value) else { return };
        let path = self.path(key);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder)).ok();
        write_atomically(&path, &[&checksum(key, &payload), &payload[..]].concat()).ok();
        self.has_grown.store(true, Ordering::Relaxed);
    }

    /// Brings the store back within its limit, by deleting what was used least recently.
    pub fn trim(&self) {
        if !self.has_grown.swap(false, Ordering::Relaxed) {
            return;
        }
        let files = WalkDir::new(&self.folder).into_iter().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?, metadata.len(), entry.into_path()))
        });
        let mut files: Vec<_> = files.collect();
        files.sort();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total <= self.byte_limit {
                break;
            }
            fs::remove_file(path).ok();
            total -= size;
        }
    }

    fn path(&self, key: Key) -> PathBuf {
        let name = format!("{:032x}", Key::of(&(self.tool, key)).0);
        self.folder.join(&name[..2]).join(&name[2..])
    }
}

fn checksum(key: Key, payload: &[u8]) -> [u8; 16] {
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
