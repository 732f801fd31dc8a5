#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| crdforge::fuzzing::project_file("chart/templates/all.yaml", bytes));
