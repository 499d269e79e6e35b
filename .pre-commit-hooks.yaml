# Both check the whole project, since a changed header or callee affects other files.
- id: surec
  name: surec
  description: Verify the project's C code, with a surec that pre-commit builds.
  entry: surec check --staged
  language: rust
  files: (\.[ch]|(^|/)surec\.(toml|baseline))$
  pass_filenames: false
  require_serial: true
- id: surec-system
  name: surec
  description: Verify the project's C code, with the surec that is on PATH.
  entry: surec check --staged
  language: system
  files: (\.[ch]|(^|/)surec\.(toml|baseline))$
  pass_filenames: false
  require_serial: true
