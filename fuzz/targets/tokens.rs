//! Any bytes, as a source file and as the preprocessor's output.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    surec::frontend::parse_preprocessed(text).unwrap();
});
