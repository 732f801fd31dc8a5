//! Whatever goes wrong, no file is lost or left half written.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{Run, Sandbox, capture, crdforge};

/// Every file of crds/, hidden ones too.
fn manifests(sandbox: &Sandbox) -> Vec<(String, String)> {
    let names =
        std::fs::read_dir(sandbox.path("crds")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<_> = names.map(|name| (name.clone(), sandbox.read(&format!("crds/{name}")))).collect();
    files.sort();
    files
}

/// The example, with a change that touches every manifest.
fn outdated() -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.write("api/common.yaml", sandbox.read("api/common.yaml").replace("last saw", "saw last"));
    sandbox
}

/// The smallest manifest fits under the limit on file size, and the others do not.
fn generate_with_little_room(sandbox: &Sandbox, setup: &str) -> Run {
    let script = format!("{setup} ulimit -c 0; ulimit -f 32; exec \"$0\" generate");
    capture(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_crdforge")]).current_dir(sandbox.path("")), b"")
}

#[test]
fn a_failed_write_changes_nothing() {
    let sandbox = outdated();
    let before = manifests(&sandbox);
    let run = generate_with_little_room(&sandbox, "trap '' XFSZ;").expect(2);
    assert!(run.stderr.contains("no file was changed"), "{}", run.stderr);
    assert_eq!(manifests(&sandbox), before);
}

#[test]
fn a_kill_while_staging_changes_nothing_and_the_next_run_tidies_up() {
    let sandbox = outdated();
    let before = manifests(&sandbox);
    generate_with_little_room(&sandbox, "").expect(-1);
    let after = manifests(&sandbox);
    assert!(after.len() > before.len() && after.ends_with(&before));
    sandbox.run(&["generate"]).expect(0);
    assert_eq!(manifests(&sandbox).len(), before.len());
}

#[test]
fn a_kill_at_any_moment_leaves_each_file_old_or_new() {
    let finished = outdated();
    let old = manifests(&finished);
    let start = Instant::now();
    finished.run(&["generate"]).expect(0);
    let (length, new) = (start.elapsed(), manifests(&finished));
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..12 {
        let sandbox = outdated();
        let mut child = crdforge(&sandbox.path("")).args(["generate", "--quiet"]).spawn().unwrap();
        std::thread::sleep(length.mul_f64(0.5 + rng.f64() / 2.0));
        child.kill().unwrap();
        child.wait().unwrap();
        let left = manifests(&sandbox);
        assert!(old.iter().zip(&new).all(|(old, new)| left.contains(old) || left.contains(new)));
    }
}

#[test]
fn a_read_only_folder_changes_nothing_in_the_others() {
    let sandbox = outdated();
    sandbox.write("crdforge.yaml", sandbox.read("crdforge.yaml") + "      - folder: locked\n");
    sandbox.write("locked/kept.txt", "");
    // Root may write anywhere, so it runs as nobody, from a copy that nobody can reach.
    crate::support::copy(env!("CARGO_BIN_EXE_crdforge").as_ref(), &sandbox.path("crdforge"));
    for (name, mode) in
        [("", 0o755), ("crdforge", 0o755), ("api", 0o777), (".crdforge", 0o777), ("crds", 0o777), ("locked", 0o555)]
    {
        std::fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
    }
    // Through sh, which waits out a descriptor of the copy that another test's child inherited.
    let mut command = Command::new("sh");
    command.args(["-c", "for try in 1 2 3 4 5; do ./crdforge --version && break; sleep 1; done; ./crdforge generate"]);
    if std::fs::metadata(sandbox.path("crdforge")).unwrap().uid() == 0 {
        command.uid(65534).gid(65534);
    }
    let before = manifests(&sandbox);
    let run = capture(command.current_dir(sandbox.path("")), b"");
    std::fs::set_permissions(sandbox.path("locked"), Permissions::from_mode(0o755)).unwrap();
    assert!(run.code == 2 && run.stderr.contains("cannot write locked/"), "{run:?}");
    assert_eq!(manifests(&sandbox), before);
}

#[test]
fn modes_are_kept_and_new_files_get_the_usual_one() {
    let sandbox = outdated();
    let [kept, created] =
        ["caches", "runners"].map(|name| sandbox.path(&format!("crds/forge.example.com_{name}.yaml")));
    let mode = |path| std::fs::metadata(path).unwrap().mode() & 0o777;
    let usual = mode(&created);
    std::fs::set_permissions(&kept, Permissions::from_mode(0o440)).unwrap();
    std::fs::remove_file(&created).unwrap();
    sandbox.run(&["generate"]).expect(0);
    assert_eq!((mode(&kept), mode(&created)), (0o440, usual));
}

#[test]
fn runs_at_once_and_on_any_number_of_threads_agree() {
    let (alone, shared) = (outdated(), outdated());
    alone.run(&["generate"]).expect(0);
    let start = |threads| {
        crdforge(&shared.path("")).args(["generate", "--quiet"]).env("RAYON_NUM_THREADS", threads).spawn().unwrap()
    };
    for mut child in ["1", "2", "3", "16"].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(manifests(&shared), manifests(&alone));
    shared.write("schemapatch-config.yaml", "corev1.Container: {dropFields: [Name, Nonsense]}");
    let [one, many] = ["1", "16"].map(|threads| {
        capture(crdforge(&shared.path("")).arg("check").env("RAYON_NUM_THREADS", threads), b"").expect(1)
    });
    assert_eq!((one.stdout, one.stderr), (many.stdout, many.stderr));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::with_example();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = crdforge(&sandbox.path(""));
    let output = command.args(["size", "crds"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
}
