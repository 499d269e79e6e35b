//! The package that `make dist` builds.

use crate::support::*;

#[test]
#[cfg(target_os = "linux")]
fn the_package_works_with_its_own_z3() {
    let project = Sandbox::with(&[("a.c", &buggy())]);
    project.run(repository().join("scripts/package").to_str().unwrap(), &[SUREC, "dist"]).exits(0);
    project.sh("mkdir opt && tar -xzf dist/surec-*.tar.gz --strip-components 1 -C opt").exits(0);
    project.sh("opt/bin/surec check a.c").exits(1).says("1 violated");
    let libraries = project.sh("unset LD_LIBRARY_PATH; ldd opt/bin/surec").exits(0).out;
    assert!(
        libraries.lines().all(|line| !line.contains("libz3") || line.contains("/opt/bin/../lib/surec/")),
        "{libraries}"
    );
}
