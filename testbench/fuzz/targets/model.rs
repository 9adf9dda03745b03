//! Any bytes as a model file give a model or an error.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = millrace::svm::Model::read(bytes, "model".as_ref());
});
