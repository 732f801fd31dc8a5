//! The wall time and peak memory of one whole process.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const MEASURE: &str = "--measure";

pub struct Job {
    folder: PathBuf,
    words: Vec<String>,
    emptied: Option<PathBuf>,
    /// 1 if findings are in order.
    worst_exit_code: i32,
}

/// Several runs of one job.
#[derive(Default)]
pub struct Samples(pub Vec<Sample>);

#[derive(Clone, Copy)]
pub struct Sample {
    pub milliseconds: f64,
    pub mebibytes: f64,
}

/// A child's peak memory counts its parent's, so a fresh, small copy of this program starts it.
/// In that copy, this does not return.
pub fn serve(arguments: &[String]) {
    let [flag, program, arguments @ ..] = arguments else { return };
    if flag != MEASURE {
        return;
    }
    let start = Instant::now();
    let child = Command::new(program).args(arguments).stdout(Stdio::null()).spawn();
    let usage = child.unwrap_or_else(|error| panic!("cannot run {program}: {error}")).wait4().unwrap();
    println!("{} {}", start.elapsed().as_secs_f64() * 1e3, usage.rusage.maxrss as f64 / f64::from(1 << 20));
    std::process::exit(usage.status.code().unwrap_or(-1))
}

impl Job {
    pub fn new(folder: &Path, program: &str, arguments: impl IntoIterator<Item = impl Into<String>>) -> Job {
        let words = std::iter::once(program.to_owned()).chain(arguments.into_iter().map(Into::into)).collect();
        Job { folder: folder.to_owned(), words, emptied: None, worst_exit_code: 0 }
    }

    /// Removes this folder before each run.
    pub fn emptying(self, folder: PathBuf) -> Job {
        Job { emptied: Some(folder), ..self }
    }

    pub fn with_any_findings(self) -> Job {
        Job { worst_exit_code: 1, ..self }
    }

    pub fn run(&self) -> Sample {
        if let Some(folder) = self.emptied.as_ref().filter(|folder| folder.exists()) {
            std::fs::remove_dir_all(folder).unwrap();
        }
        let output = Command::new(std::env::current_exe().unwrap())
            .arg(MEASURE)
            .args(&self.words)
            .current_dir(&self.folder)
            .output()
            .unwrap();
        assert!(
            output.status.code().is_some_and(|code| (0..=self.worst_exit_code).contains(&code)),
            "{}\n{}",
            self.words.join(" "),
            String::from_utf8_lossy(&output.stderr)
        );
        let figures: Vec<f64> =
            String::from_utf8_lossy(&output.stdout).split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        Sample { milliseconds: figures[0], mebibytes: figures[1] }
    }

    pub fn repeat(&self, runs: usize) -> Samples {
        Samples((0..runs).map(|_| self.run()).collect())
    }

    pub fn median(&self, runs: usize) -> Sample {
        self.repeat(runs).median()
    }
}

impl Samples {
    /// The time and the memory that this share of the runs stays within.
    pub fn at(&self, share: f64) -> Sample {
        let of = |figure: fn(&Sample) -> f64| {
            let mut figures: Vec<f64> = self.0.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[((figures.len() - 1) as f64 * share).round() as usize]
        };
        Sample { milliseconds: of(|sample| sample.milliseconds), mebibytes: of(|sample| sample.mebibytes) }
    }

    pub fn median(&self) -> Sample {
        self.at(0.5)
    }
}

impl Sample {
    pub fn time(self) -> String {
        format!("{:.*} ms", usize::from(self.milliseconds < 100.0), self.milliseconds)
    }

    pub fn memory(self) -> String {
        format!("{:.0} MiB", self.mebibytes)
    }
}
