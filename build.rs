fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // The headers are embedded as a folder, and cargo would not notice a new file in it.
    println!("cargo:rerun-if-changed=c-headers");
    // The package that `make dist` builds carries its own Z3 there.
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo:rustc-link-arg-bins=-Wl,-rpath,$ORIGIN/../lib/surec");
    }
}
