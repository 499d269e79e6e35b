//! `headers`: where the annotation headers are, or a copy of them.

use super::output::{print, save};
use super::{Outcome, Status};
use crate::frontend::{self};
use std::path::Path;

pub fn headers(destination: Option<&Path>) -> Outcome {
    match destination {
        Some(folder) => {
            for (name, text) in frontend::HEADERS {
                save(&folder.join(name), text.as_bytes())?;
                print(format!("Wrote {}\n", folder.join(name).display()).as_bytes())?;
            }
        }
        None => {
            let folder = frontend::headers_folder().map_err(|error| format!("cannot write the headers: {error}"))?;
            print(&[folder.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        }
    }
    Ok(Status::Clean)
}
