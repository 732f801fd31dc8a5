//! Runs the steps of action.yml as a GitHub runner would.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::module_proxy::Proxy;
use crate::release_site::{REPOSITORY, Site, TAG, run, shell, stub};
use crate::support::{Run, Sandbox, capture, copy};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const COMMIT: &str = "git add -A && git -c user.name=test -c user.email=test@example.com commit -qm change";

#[derive(Deserialize)]
struct Action {
    inputs: BTreeMap<String, Input>,
    runs: Runs,
}

#[derive(Deserialize)]
struct Input {
    default: String,
}

#[derive(Deserialize)]
struct Runs {
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Step {
    id: String,
    #[serde(rename = "if")]
    condition: Option<String>,
    run: Option<String>,
    working_directory: String,
    env: BTreeMap<String, String>,
    /// Of actions/cache, the only other action in use.
    with: BTreeMap<String, String>,
}

/// Its folder holds the checkout in `repository`, and what lasts from one job to the next.
struct Runner {
    folder: Sandbox,
    site: Site,
    /// The values of expressions, such as `inputs.crds`.
    context: BTreeMap<String, String>,
    go_proxy: String,
}

impl Runner {
    /// With the example project in this folder of the repository.
    fn new(project: &str) -> Runner {
        let folder = Sandbox::new();
        copy(&Sandbox::with_example().path(""), &folder.path(&format!("repository/{project}")));
        // It counts its calls, and installs the real binary under its last argument.
        let link = format!("ln -s '{}' \"$root/bin/crdforge\"", env!("CARGO_BIN_EXE_crdforge"));
        let builds = folder.path("builds").display().to_string();
        stub(&folder, "cargo", &format!("echo >>'{builds}'; for root; do :; done; mkdir -p \"$root/bin\"; {link}"));
        folder.write("builds", "");
        let mut runner = Runner { folder, site: Site::new(), context: BTreeMap::new(), go_proxy: "off".to_owned() };
        runner.in_repository(&format!("git init -q && {COMMIT}"));
        runner.set("github.action_repository", REPOSITORY);
        runner.set("github.action_ref", TAG);
        runner.set("runner.temp", &runner.folder.path("job/temp").display().to_string());
        runner
    }

    fn set(&mut self, expression: &str, value: &str) {
        self.context.insert(expression.to_owned(), value.to_owned());
    }

    fn in_repository(&self, script: &str) -> String {
        run(&self.folder, &format!("cd repository && {script}")).expect(0).stdout
    }

    fn open_pull_request(&mut self, change: &str) {
        self.set("github.event.pull_request.base.sha", self.in_repository("git rev-parse HEAD").trim());
        self.in_repository(&format!("{change} && {COMMIT}"));
    }

    fn builds(&self) -> usize {
        self.folder.read("builds").lines().count()
    }

    /// All that the steps print, and the exit code of the last one that ran.
    fn job(&self) -> Run {
        let action: Action = serde_yaml::from_str(include_str!("../../action.yml")).unwrap();
        let mut context = self.context.clone();
        for (name, input) in action.inputs {
            context.entry(format!("inputs.{name}")).or_insert(input.default);
        }
        run(&self.folder, "rm -rf job; mkdir -p job/temp cache; touch job/{path,output,summary}").expect(0);
        let mut job = Run::default();
        let mut save_cache = String::new();
        for step in action.runs.steps {
            if step.condition.as_ref().is_some_and(|expression| !context.contains_key(expression)) {
                continue;
            }
            let Some(script) = &step.run else {
                let [key, path] = ["key", "path"].map(|name| filled(&step.with[name], &context));
                run(&self.folder, &format!("test ! -e cache/{key} || cp -a cache/{key}/. {path}")).expect(0);
                save_cache = format!("test -e cache/{key} || cp -a {path} cache/{key}");
                continue;
            };
            let ran = self.step(&step, script, &context);
            job = Run { code: ran.code, stdout: job.stdout + &ran.stdout, stderr: job.stderr + &ran.stderr };
            if job.code != 0 {
                return job;
            }
            for (name, value) in self.folder.read("job/output").lines().filter_map(|line| line.split_once('=')) {
                context.insert(format!("steps.{}.outputs.{name}", step.id), value.to_owned());
            }
        }
        run(&self.folder, &save_cache).expect(0);
        job
    }

    fn step(&self, step: &Step, script: &str, context: &BTreeMap<String, String>) -> Run {
        let added_path = self.folder.read("job/path").replace('\n', ":");
        let mut command = shell(&self.folder, &format!("PATH={added_path}$PATH\n{script}"));
        command.current_dir(self.folder.path("repository").join(filled(&step.working_directory, context)));
        for (name, file) in [
            ("RUNNER_TEMP", "job/temp"),
            ("GITHUB_PATH", "job/path"),
            ("GITHUB_OUTPUT", "job/output"),
            ("GITHUB_STEP_SUMMARY", "job/summary"),
            ("GOMODCACHE", "job/modules"),
        ] {
            command.env(name, self.folder.path(file));
        }
        command.envs([("GITHUB_ACTION_PATH", ROOT), ("GITHUB_SERVER_URL", &self.site.url), ("RUNNER_OS", "Linux")]);
        command.envs([("GOPROXY", self.go_proxy.as_str()), ("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw -mod=mod")]);
        command.envs(step.env.iter().map(|(name, value)| (name, filled(value, context))));
        capture(&mut command, b"")
    }
}

/// `text` with the value of each `${{ expression }}`. An unknown one is empty.
fn filled(text: &str, context: &BTreeMap<String, String>) -> String {
    let mut parts = text.split("${{");
    let mut result = parts.next().unwrap().to_owned();
    for part in parts {
        let (expression, rest) = part.split_once("}}").unwrap();
        result += context.get(expression.trim()).map_or("", String::as_str);
        result += rest;
    }
    result
}

#[test]
fn it_builds_only_what_is_not_released() {
    let mut runner = Runner::new(".");
    let [tag, released, later] = ["1", "2", "3"].map(|digit| digit.repeat(40));
    let references = format!(
        "{later}\trefs/heads/main\n{released}\trefs/tags/v0\n{tag}\trefs/tags/{TAG}\n{released}\trefs/tags/{TAG}^{{}}\n"
    );
    runner.site.files.write(&format!("{REPOSITORY}/info/refs"), references);
    for revision in [TAG, "v0", &released] {
        runner.set("github.action_ref", revision);
        assert!(runner.job().expect(0).stderr.contains("up to date"));
        assert_eq!(runner.builds(), 0, "{revision}");
    }
    // The second finds the first one's build in the cache.
    for revision in ["main", &later] {
        runner.set("github.action_ref", revision);
        assert!(runner.job().expect(0).stderr.contains("up to date"));
        assert_eq!(runner.builds(), 1, "{revision}");
    }
}

#[test]
fn a_wrong_checksum_fails_and_a_missing_release_is_built() {
    let runner = Runner::new(".");
    runner.site.corrupt_archives();
    assert!(runner.job().expect(1).stderr.contains("does not match its checksum"));
    assert_eq!(runner.builds(), 0);
    std::fs::remove_dir_all(runner.site.files.path(&Site::release_path())).unwrap();
    runner.job().expect(0);
    assert_eq!(runner.builds(), 1);
}

#[test]
fn annotations_from_a_subfolder_start_at_the_root() {
    let mut runner = Runner::new("operator");
    runner.set("inputs.working-directory", "operator");
    runner.open_pull_request("sed -i.old 's/ nodeSelector:/ nodeChooser:/' operator/crds/* && rm operator/crds/*.old");
    let job = runner.job().expect(1);
    assert!(job.stdout.contains("::error file=operator/crds/"), "{job:?}");
    assert!(runner.folder.read("job/summary").contains("nodeSelector"));
}

#[test]
fn a_pull_request_may_remove_or_add_the_folder() {
    let mut runner = Runner::new(".");
    runner.open_pull_request("git rm -rq crds");
    runner.job().expect(1);
    assert!(runner.folder.read("job/summary").contains("crd-removed"));
    runner.open_pull_request("git checkout -q HEAD^ crds");
    runner.job().expect(0);
    assert!(runner.folder.read("job/summary").contains("crd-added"));
    runner.set("inputs.crds", "mistyped");
    assert!(runner.job().expect(0).stdout.contains("::warning title=crdforge::There are no CRDs to compare"));
}

#[test]
fn a_go_project_need_not_be_vendored() {
    let mut runner = Runner::new("unused");
    let fixtures = format!("{ROOT}/tests/fixtures");
    runner.in_repository(&format!("cp -R {fixtures}/go-module/. {fixtures}/pod-api/. ."));
    let project = "targets: [{source: {go: {paths: ./api/...}}, outputs: {folder: crds}}]\n";
    runner.folder.write("repository/crdforge.yaml", project);
    runner.in_repository(&format!("{} generate", env!("CARGO_BIN_EXE_crdforge")));

    let proxy = Proxy::new();
    for line in runner.folder.read("repository/vendor/modules.txt").lines() {
        let Some((module, version)) = line.strip_prefix("# ").and_then(|entry| entry.split_once(' ')) else { continue };
        let vendored = format!("vendor/{module}");
        let names = runner.in_repository(&format!("cd {vendored} && find * -type f"));
        let text_of = |name| (name, runner.folder.read(&format!("repository/{vendored}/{name}")));
        proxy.publish(module, version, &format!("module {module}\n"), &Vec::from_iter(names.lines().map(text_of)));
    }
    runner.in_repository("rm -r vendor");
    assert!(runner.job().expect(2).stderr.contains("[module-not-downloaded]"));
    runner.go_proxy = proxy.url();
    assert!(runner.job().expect(0).stderr.contains("up to date"));
}

#[test]
fn a_command_runs_only_if_the_workflow_allows_it() {
    let mut runner = Runner::new(".");
    let project = "targets: [{source: {command: [sh, -c, 'touch ran; cat crds/*']}, outputs: []}]\n";
    runner.folder.write("repository/other/crdforge.yaml", project.replace("crds/", "../crds/"));
    runner.set("inputs.project", "other/crdforge.yaml");
    assert!(runner.job().expect(2).stderr.contains("commands are forbidden"));
    assert!(!runner.folder.path("repository/other/ran").exists());
    runner.set("inputs.allow-commands", "true");
    runner.job().expect(0);
    assert!(runner.folder.path("repository/other/ran").exists());
}

#[test]
fn a_break_needs_its_waiver_against_the_base_of_the_pull_request() {
    let mut runner = Runner::new(".");
    let waiver = "changes: {waivers: {rule: range-tightened, crd: '*', version: v1, path: .**, reason: Never met.}}";
    let program = env!("CARGO_BIN_EXE_crdforge");
    runner.open_pull_request(&format!(
        "sed -i 's/maximum: 900/maximum: 600/' api/function.yaml && echo \"{waiver}\" >>crdforge.yaml && \
         {program} generate && {program} accept"
    ));
    assert!(!runner.job().expect(0).stdout.contains("::error"));
    assert!(runner.folder.read("job/summary").contains("Never met."));
    runner.in_repository("git checkout -q HEAD^ crdforge.yaml");
    assert!(runner.job().expect(1).stdout.contains("[not-waived]"));
    runner.set("github.event.pull_request.base.sha", &"1".repeat(40));
    assert!(runner.job().expect(2).stdout.contains("could not be summarised"));
}
