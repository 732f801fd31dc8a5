#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| crdforge::fuzzing::project_file("api/v1/spec.go", bytes));
